// Annotations that more than one part of the manager acts on or names.
export const ownerIdAnnotation = 'capstan.cluster.x-k8s.io/owner-id';
export const managedByAnnotation = 'cluster.x-k8s.io/managed-by';
export const deleteForMoveAnnotation = 'clusterctl.cluster.x-k8s.io/delete-for-move';
export const deletionProtectionAnnotation = 'aws.cluster.x-k8s.io/deletion-protection';
export const garbageCollectionAnnotation = 'aws.cluster.x-k8s.io/external-resource-gc';
export const garbageCollectionTasksAnnotation = 'aws.cluster.x-k8s.io/external-resource-tasks-gc';
/** `true`, or `all` to include volumes that are older than the object. */
export const deleteVolumesAnnotation = 'aws.cluster.x-k8s.io/delete-persistent-volumes';

/** What the tasks annotation can list. */
export const collectionTasks = [
  'load-balancer',
  'target-group',
  'security-group',
  'instance',
  'network-interface',
  'peering-connection',
] as const;
export type CollectionTask = (typeof collectionTasks)[number];
