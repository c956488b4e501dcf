// The parts of Cluster API's own kinds that a provider reads. Core defines and validates them.
import type { ApiEndpoint } from './cluster-fields.ts';
import type { Condition } from './conditions.ts';
import type { LabelSelector } from './identities.ts';
import type { MachineAddress } from './instance.ts';
import type { ApiObject } from './kind.ts';

/** Names an object in the same namespace; its version comes from the contract label of its CRD. */
export interface ContractReference {
  apiGroup: string;
  kind: string;
  name: string;
}

interface CoreStatus {
  phase?: string;
  conditions?: Condition[];
  observedGeneration?: number;
}

export interface ClusterSpec {
  paused?: boolean;
  clusterNetwork?: {
    apiServerPort?: number;
    serviceDomain?: string;
    services?: { cidrBlocks: string[] };
    pods?: { cidrBlocks: string[] };
  };
  controlPlaneEndpoint?: ApiEndpoint;
  controlPlaneRef?: ContractReference;
  infrastructureRef?: ContractReference;
  topology?: { classRef: { name: string; namespace?: string }; version: string };
}

export interface ClusterStatus extends CoreStatus {
  initialization?: { infrastructureProvisioned?: boolean; controlPlaneInitialized?: boolean };
  failureDomains?: { name: string; controlPlane?: boolean; attributes?: Record<string, string> }[];
}

export interface MachineSpec {
  clusterName: string;
  bootstrap: { configRef?: ContractReference; dataSecretName?: string };
  infrastructureRef: ContractReference;
  version?: string;
  providerID?: string;
  failureDomain?: string;
  deletion?: {
    nodeDrainTimeoutSeconds?: number;
    nodeVolumeDetachTimeoutSeconds?: number;
    nodeDeletionTimeoutSeconds?: number;
  };
}

interface MachineInitialization {
  infrastructureProvisioned?: boolean;
  bootstrapDataSecretCreated?: boolean;
}

export interface MachineStatus extends CoreStatus {
  initialization?: MachineInitialization;
  nodeRef?: { name: string };
  addresses?: MachineAddress[];
}

interface MachineGroupSpec {
  clusterName: string;
  replicas?: number;
  template: {
    metadata?: { labels?: Record<string, string>; annotations?: Record<string, string> };
    spec: MachineSpec;
  };
}

interface MachineGroupStatus extends CoreStatus {
  replicas?: number;
  readyReplicas?: number;
  availableReplicas?: number;
}

export interface MachinePoolSpec extends MachineGroupSpec {
  providerIDList?: string[];
  failureDomains?: string[];
}

export interface MachinePoolStatus extends MachineGroupStatus {
  initialization?: MachineInitialization;
  nodeRefs?: { name?: string }[];
}

export type Cluster = ApiObject<ClusterSpec, ClusterStatus>;
export type Machine = ApiObject<MachineSpec, MachineStatus>;
export type MachinePool = ApiObject<MachinePoolSpec, MachinePoolStatus>;
export type MachineSet = ApiObject<MachineGroupSpec & { selector: LabelSelector }, MachineGroupStatus>;
export type MachineDeployment = MachineSet;
