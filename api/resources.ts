// Only types are imported here, so that the manager can name every kind without loading zod or a schema.
import type { AWSCluster, AWSClusterTemplate } from './awscluster.ts';
import type { AWSMachine, AWSMachineTemplate } from './awsmachine.ts';
import type { Cluster, Machine, MachineDeployment, MachinePool, MachineSet } from './core.ts';
import type { AWSClusterControllerIdentity, AWSClusterRoleIdentity, AWSClusterStaticIdentity } from './identities.ts';
import type { ResourceType } from './kind.ts';

export const coreGroup = 'cluster.x-k8s.io';
export const infrastructureGroup = 'infrastructure.cluster.x-k8s.io';
export const controlPlaneGroup = 'controlplane.cluster.x-k8s.io';
export const bootstrapGroup = 'bootstrap.cluster.x-k8s.io';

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
