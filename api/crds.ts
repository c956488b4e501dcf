// What each kind's CRD holds. scripts/generate.ts makes the CRDs and the field reference from this.
import type { z } from 'zod';
import { awsClusterSpec, awsClusterStatus } from './awscluster.ts';
import { awsFargateProfileSpec, awsFargateProfileStatus } from './awsfargateprofile.ts';
import { awsMachineSpec, awsMachineStatus, awsMachineTemplateStatus } from './awsmachine.ts';
import { awsMachinePoolSpec, awsMachinePoolStatus } from './awsmachinepool.ts';
import { awsManagedClusterSpec, awsManagedClusterStatus } from './awsmanagedcluster.ts';
import { awsManagedControlPlaneSpec, awsManagedControlPlaneStatus } from './awsmanagedcontrolplane.ts';
import { awsManagedMachinePoolSpec, awsManagedMachinePoolStatus } from './awsmanagedmachinepool.ts';
import { bootstrapStatus } from './bootstrap.ts';
import { eksConfigSpec } from './eksconfig.ts';
import { templateOf } from './fields.ts';
import { controllerIdentitySpec, roleIdentitySpec, staticIdentitySpec } from './identities.ts';
import { nodeadmConfigSpec } from './nodeadmconfig.ts';
import { type Kind, type KindName, kinds } from './resources.ts';

/** A column of `kubectl get`. Priority 1 shows only with `-o wide`. */
export interface Column {
  name: string;
  type: 'string' | 'integer' | 'date';
  jsonPath: string;
  priority?: 1;
}

export interface Crd {
  resource: Kind;
  description: string;
  shortName: string;
  spec: z.ZodObject;
  status?: z.ZodObject;
  columns?: Column[];
}

const column = (name: string, jsonPath: string, type: Column['type'] = 'string'): Column => ({ name, type, jsonPath });
const wide = (name: string, jsonPath: string): Column => ({ ...column(name, jsonPath), priority: 1 });

const cluster = column('Cluster', String.raw`.metadata.labels.cluster\.x-k8s\.io/cluster-name`);
// Not `status.ready`: for Cluster API that means "was provisioned", and stays true when something breaks later.
const ready = column('Ready', '.status.conditions[?(@.type=="Ready")].status');
const reason = column('Reason', '.status.conditions[?(@.type=="Ready")].reason');
const message = wide('Message', '.status.conditions[?(@.type=="Ready")].message');
const readiness = [cluster, ready, reason, message];
const replicas = column('Replicas', '.status.replicas', 'integer');
const endpoint = wide('Endpoint', '.spec.controlPlaneEndpoint.host');
const network = [column('VPC', '.spec.network.vpc.id'), endpoint, wide('Bastion IP', '.status.bastion.publicIp')];
const bootstrapColumns = [...readiness, column('DataSecretName', '.status.dataSecretName')];

export const crdsByKind: Record<KindName, Omit<Crd, 'resource'>> = {
  AWSCluster: {
    description: "A self-managed cluster's network, security groups and API server load balancer.",
    shortName: 'awsc',
    spec: awsClusterSpec,
    status: awsClusterStatus,
    columns: [...readiness, ...network, wide('Bastion IPv6', '.status.bastion.ipv6Address')],
  },
  AWSClusterTemplate: {
    description: 'What a ClusterClass makes AWSClusters from.',
    shortName: 'awsct',
    spec: templateOf(awsClusterSpec),
  },
  AWSMachine: {
    description: 'The EC2 instance of one Machine.',
    shortName: 'awsm',
    spec: awsMachineSpec,
    status: awsMachineStatus,
    columns: [
      ...readiness,
      column('State', '.status.instanceState'),
      column('InstanceID', '.spec.providerID'),
      column('Machine', '.metadata.ownerReferences[?(@.kind=="Machine")].name'),
    ],
  },
  AWSMachineTemplate: {
    description: 'What MachineDeployments and control planes make AWSMachines from.',
    shortName: 'awsmt',
    spec: templateOf(awsMachineSpec),
    status: awsMachineTemplateStatus,
    columns: [column('Type', '.spec.template.spec.instanceType'), ready, reason, message],
  },
  AWSMachinePool: {
    description: 'The Auto Scaling group and launch template of one MachinePool.',
    shortName: 'awsmp',
    spec: awsMachinePoolSpec,
    status: awsMachinePoolStatus,
    columns: [
      ...readiness,
      replicas,
      column('MinSize', '.spec.minSize', 'integer'),
      column('MaxSize', '.spec.maxSize', 'integer'),
      column('LaunchTemplate ID', '.status.launchTemplateID'),
    ],
  },
  AWSMachinePoolTemplate: {
    description: 'What a ClusterClass makes AWSMachinePools from.',
    shortName: 'awsmpt',
    spec: templateOf(awsMachinePoolSpec),
  },
  AWSManagedControlPlane: {
    description: 'An EKS cluster, with its network, IAM role, access and add-ons.',
    shortName: 'awsmcp',
    spec: awsManagedControlPlaneSpec,
    status: awsManagedControlPlaneStatus,
    columns: [...readiness, column('Version', '.status.version'), ...network],
  },
  AWSManagedControlPlaneTemplate: {
    description: 'What a ClusterClass makes AWSManagedControlPlanes from.',
    shortName: 'awmcpt',
    spec: templateOf(awsManagedControlPlaneSpec),
  },
  AWSManagedCluster: {
    description: "The infrastructure of an EKS cluster. It passes on the control plane's endpoint and zones.",
    shortName: 'awsmc',
    spec: awsManagedClusterSpec,
    status: awsManagedClusterStatus,
    columns: [...readiness, endpoint],
  },
  AWSManagedClusterTemplate: {
    description: 'What a ClusterClass makes AWSManagedClusters from.',
    shortName: 'awsmct',
    spec: templateOf(awsManagedClusterSpec),
  },
  AWSManagedMachinePool: {
    description: 'The EKS managed node group of one MachinePool.',
    shortName: 'awsmmp',
    spec: awsManagedMachinePoolSpec,
    status: awsManagedMachinePoolStatus,
    columns: [...readiness, replicas],
  },
  AWSManagedMachinePoolTemplate: {
    description: 'What a ClusterClass makes AWSManagedMachinePools from.',
    shortName: 'awsmmpt',
    spec: templateOf(awsManagedMachinePoolSpec),
  },
  AWSFargateProfile: {
    description: "An EKS Fargate profile, which says which of a cluster's pods run without nodes.",
    shortName: 'awsfp',
    spec: awsFargateProfileSpec,
    status: awsFargateProfileStatus,
    columns: [...readiness, column('ProfileName', '.spec.profileName'), wide('FailureReason', '.status.failureReason')],
  },
  EKSConfig: {
    description: 'Bootstrap data that joins a node to an EKS cluster through bootstrap.sh, as on Amazon Linux 2.',
    shortName: 'eksc',
    spec: eksConfigSpec,
    status: bootstrapStatus,
    columns: bootstrapColumns,
  },
  EKSConfigTemplate: {
    description: 'What MachineDeployments and a ClusterClass make EKSConfigs from.',
    shortName: 'eksct',
    spec: templateOf(eksConfigSpec.optional()),
  },
  NodeadmConfig: {
    description: 'Bootstrap data that joins a node to an EKS cluster through nodeadm, as on Amazon Linux 2023.',
    shortName: 'nodeadmc',
    spec: nodeadmConfigSpec,
    status: bootstrapStatus,
    columns: bootstrapColumns,
  },
  NodeadmConfigTemplate: {
    description: 'What MachineDeployments and a ClusterClass make NodeadmConfigs from.',
    shortName: 'nodeadmct',
    spec: templateOf(nodeadmConfigSpec.nullable().optional()),
  },
  AWSClusterControllerIdentity: {
    description: "Lets clusters act with the manager's own AWS credentials. Its name must be default.",
    shortName: 'awsci',
    spec: controllerIdentitySpec,
  },
  AWSClusterStaticIdentity: {
    description: 'Lets clusters act with an AWS access key from a Secret.',
    shortName: 'awssi',
    spec: staticIdentitySpec,
    columns: [column('Secret', '.spec.secretRef')],
  },
  AWSClusterRoleIdentity: {
    description: 'Lets clusters act as an IAM role, which another identity assumes.',
    shortName: 'awsri',
    spec: roleIdentitySpec,
    columns: [column('Role', '.spec.roleARN'), column('Source', '.spec.sourceIdentityRef.name')],
  },
};

export const crds: Crd[] = Object.entries(crdsByKind).map(([name, crd]) => ({
  ...crd,
  resource: kinds[name as KindName],
}));
