import {
  awsClusters,
  awsMachinePoolTemplates,
  awsManagedClusters,
  awsManagedClusterTemplates,
  awsManagedControlPlanes,
  awsManagedControlPlaneTemplates,
  awsManagedMachinePoolTemplates,
  nodeadmConfigs,
  nodeadmConfigTemplates,
} from './resources.ts';

export type Version = 'v1beta1' | 'v1beta2' | 'v1beta3';

const withFailureDomains = new Set([awsClusters, awsManagedClusters, awsManagedControlPlanes].map(({ kind }) => kind));

const newerThanV1beta1 = new Set(
  [
    awsMachinePoolTemplates,
    awsManagedClusters,
    awsManagedClusterTemplates,
    awsManagedControlPlaneTemplates,
    awsManagedMachinePoolTemplates,
    nodeadmConfigs,
    nodeadmConfigTemplates,
  ].map(({ kind }) => kind),
);

/**
 * The versions in a kind's CRD, oldest first. v1beta2 is stored. v1beta1 is not served, but etcd may still hold
 * objects in it. v1beta3 lists failure domains as Cluster API's contract v1beta2 demands.
 */
export function versionsOf(kind: string): Version[] {
  const versions: Version[] = newerThanV1beta1.has(kind) ? ['v1beta2'] : ['v1beta1', 'v1beta2'];
  return withFailureDomains.has(kind) ? [...versions, 'v1beta3'] : versions;
}
