// Annotations that both the controllers and the webhooks act on.
export const managedByAnnotation = 'cluster.x-k8s.io/managed-by';
export const deleteForMoveAnnotation = 'clusterctl.cluster.x-k8s.io/delete-for-move';
export const deletionProtectionAnnotation = 'aws.cluster.x-k8s.io/deletion-protection';
export const garbageCollectionAnnotation = 'aws.cluster.x-k8s.io/external-resource-gc';
export const garbageCollectionTasksAnnotation = 'aws.cluster.x-k8s.io/external-resource-tasks-gc';
