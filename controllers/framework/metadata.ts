import { defaultsAnnotation, deleteForMoveAnnotation, ownerIdAnnotation } from '../../api/annotations.ts';
import type { Machine } from '../../api/core.ts';
import type { ObjectMeta } from '../../api/kind.ts';
import { coreGroup } from '../../api/resources.ts';

export const clusterNameLabel = 'cluster.x-k8s.io/cluster-name';
export const controlPlaneLabel = 'cluster.x-k8s.io/control-plane';
export const poolNameLabel = 'cluster.x-k8s.io/pool-name';
export const watchFilterLabel = 'cluster.x-k8s.io/watch-filter';

export const clusterFinalizer = 'awscluster.infrastructure.cluster.x-k8s.io';
export const machineFinalizer = 'awsmachine.infrastructure.cluster.x-k8s.io';
export const controlPlaneFinalizer = 'awsmanagedcontrolplane.controlplane.cluster.x-k8s.io';

export const pausedAnnotation = 'cluster.x-k8s.io/paused';

interface WithMetadata {
  metadata: ObjectMeta;
}

export function hasAnnotation({ metadata }: WithMetadata, key: string): boolean {
  return metadata.annotations?.[key] !== undefined;
}

/** The name of the object's owner of one of Cluster API's own kinds. */
export function coreOwnerName({ metadata }: WithMetadata, kind: string): string | undefined {
  return metadata.ownerReferences?.find((owner) => owner.kind === kind && owner.apiVersion.startsWith(`${coreGroup}/`))
    ?.name;
}

/** An orphaning delete of the Cluster takes the owner reference away, and leaves only the label. */
export function owningClusterName(object: WithMetadata): string | undefined {
  const { deletionTimestamp, labels } = object.metadata;
  return coreOwnerName(object, 'Cluster') ?? (deletionTimestamp && labels?.[clusterNameLabel]);
}

/** Whether the object is this manager's to act on: it passes the watch filter, and has not been moved away. */
export function isWatched(object: WithMetadata, watchFilter: string | undefined): boolean {
  if (watchFilter && object.metadata.labels?.[watchFilterLabel] !== watchFilter) return false;
  return !hasAnnotation(object, deleteForMoveAnnotation);
}

/** Capstan stores its finalizer and owner id together, so a finalizer alone is CAPA's. */
export function isLeftByCapa(object: WithMetadata, finalizer: string): boolean {
  return !hasAnnotation(object, ownerIdAnnotation) && (object.metadata.finalizers ?? []).includes(finalizer);
}

export function keepsCapaDefaults(object: WithMetadata, finalizer: string): boolean {
  return isLeftByCapa(object, finalizer) || object.metadata.annotations?.[defaultsAnnotation] === 'capa';
}

/** Indexes objects by `<namespace>/<cluster name>`. */
export const byCluster = {
  name: 'cluster',
  valuesOf({ metadata }: WithMetadata): string[] {
    const name = metadata.labels?.[clusterNameLabel];
    return name ? [`${metadata.namespace}/${name}`] : [];
  },
};

/** Indexes control plane Machines in the same way. */
export const controlPlanesByCluster = {
  name: 'control-plane-of',
  valuesOf: ({ metadata, spec }: Machine): string[] =>
    metadata.labels?.[controlPlaneLabel] === undefined ? [] : [`${metadata.namespace}/${spec.clusterName}`],
};
