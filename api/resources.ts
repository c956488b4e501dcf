// Only types are imported here, so that the manager can name every kind without loading zod or a schema.
import type { AWSCluster, AWSClusterTemplate } from './awscluster.ts';
import type { AWSFargateProfile } from './awsfargateprofile.ts';
import type { AWSMachine, AWSMachineTemplate } from './awsmachine.ts';
import type { AWSMachinePool, AWSMachinePoolTemplate } from './awsmachinepool.ts';
import type { AWSManagedCluster, AWSManagedClusterTemplate } from './awsmanagedcluster.ts';
import type { AWSManagedControlPlane, AWSManagedControlPlaneTemplate } from './awsmanagedcontrolplane.ts';
import type { AWSManagedMachinePool, AWSManagedMachinePoolTemplate } from './awsmanagedmachinepool.ts';
import type { Cluster, Machine, MachineDeployment, MachinePool, MachineSet } from './core.ts';
import type { EKSConfig, EKSConfigTemplate } from './eksconfig.ts';
import type { AWSClusterControllerIdentity, AWSClusterRoleIdentity, AWSClusterStaticIdentity } from './identities.ts';
import type { ResourceType } from './kind.ts';
import type { NodeadmConfig, NodeadmConfigTemplate } from './nodeadmconfig.ts';

export const coreGroup = 'cluster.x-k8s.io';
export const infrastructureGroup = 'infrastructure.cluster.x-k8s.io';
export const controlPlaneGroup = 'controlplane.cluster.x-k8s.io';
const bootstrapGroup = 'bootstrap.cluster.x-k8s.io';

function resource<T>(group: string, kind: string, namespaced = true): ResourceType<T> {
  return { group, version: 'v1beta2', kind, plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s`, namespaced };
}

const infrastructure = <T>(kind: string): ResourceType<T> => resource(infrastructureGroup, kind);
const identity = <T>(kind: string): ResourceType<T> => resource(infrastructureGroup, kind, false);

export const clusters = resource<Cluster>(coreGroup, 'Cluster');
export const machines = resource<Machine>(coreGroup, 'Machine');
export const machinePools = resource<MachinePool>(coreGroup, 'MachinePool');
export const machineDeployments = resource<MachineDeployment>(coreGroup, 'MachineDeployment');
export const machineSets = resource<MachineSet>(coreGroup, 'MachineSet');

export const controllerIdentities = identity<AWSClusterControllerIdentity>('AWSClusterControllerIdentity');
export const staticIdentities = identity<AWSClusterStaticIdentity>('AWSClusterStaticIdentity');
export const roleIdentities = identity<AWSClusterRoleIdentity>('AWSClusterRoleIdentity');

export const awsClusters = infrastructure<AWSCluster>('AWSCluster');
export const awsClusterTemplates = infrastructure<AWSClusterTemplate>('AWSClusterTemplate');
export const awsMachines = infrastructure<AWSMachine>('AWSMachine');
export const awsMachineTemplates = infrastructure<AWSMachineTemplate>('AWSMachineTemplate');
export const awsMachinePools = infrastructure<AWSMachinePool>('AWSMachinePool');
export const awsMachinePoolTemplates = infrastructure<AWSMachinePoolTemplate>('AWSMachinePoolTemplate');
export const awsManagedClusters = infrastructure<AWSManagedCluster>('AWSManagedCluster');
export const awsManagedClusterTemplates = infrastructure<AWSManagedClusterTemplate>('AWSManagedClusterTemplate');
export const awsManagedMachinePools = infrastructure<AWSManagedMachinePool>('AWSManagedMachinePool');
export const awsManagedMachinePoolTemplates = infrastructure<AWSManagedMachinePoolTemplate>(
  'AWSManagedMachinePoolTemplate',
);
export const awsFargateProfiles = infrastructure<AWSFargateProfile>('AWSFargateProfile');

export const awsManagedControlPlanes = resource<AWSManagedControlPlane>(controlPlaneGroup, 'AWSManagedControlPlane');
export const awsManagedControlPlaneTemplates = resource<AWSManagedControlPlaneTemplate>(
  controlPlaneGroup,
  'AWSManagedControlPlaneTemplate',
);

export const eksConfigs = resource<EKSConfig>(bootstrapGroup, 'EKSConfig');
export const eksConfigTemplates = resource<EKSConfigTemplate>(bootstrapGroup, 'EKSConfigTemplate');
export const nodeadmConfigs = resource<NodeadmConfig>(bootstrapGroup, 'NodeadmConfig');
export const nodeadmConfigTemplates = resource<NodeadmConfigTemplate>(bootstrapGroup, 'NodeadmConfigTemplate');
