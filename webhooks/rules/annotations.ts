import type { ObjectMeta } from '../../api/kind.ts';
import type { Field } from '../admission/field.ts';
import { oneOf } from './values.ts';

export const annotations = {
  clonedFrom: 'cluster.x-k8s.io/cloned-from-name',
  deleteForMove: 'clusterctl.cluster.x-k8s.io/delete-for-move',
  deletionProtection: 'aws.cluster.x-k8s.io/deletion-protection',
  garbageCollection: 'aws.cluster.x-k8s.io/external-resource-gc',
  garbageCollectionTasks: 'aws.cluster.x-k8s.io/external-resource-tasks-gc',
  managedBy: 'cluster.x-k8s.io/managed-by',
  topologyDryRun: 'topology.cluster.x-k8s.io/dry-run',
};

const goBoolean = /^(1|t|T|true|True|TRUE|0|f|F|false|False|FALSE)$/;
const collectionTasks = ['load-balancer', 'target-group', 'security-group'];

export function isDeletionProtected({ annotations: own = {} }: ObjectMeta): boolean {
  return own[annotations.deletionProtection] === 'true' && !(annotations.deleteForMove in own);
}

/** These are read at deletion, when it is too late to learn of a typo. */
export function checkTeardownAnnotations(metadata: Field<ObjectMeta>): void {
  const all = metadata.get('annotations');
  oneOf(all.entry(annotations.deletionProtection), ['true', 'false']);
  const collect = all.entry(annotations.garbageCollection);
  if (collect.value !== undefined && !goBoolean.test(collect.value)) collect.invalid('must be true or false');
  const tasks = all.entry(annotations.garbageCollectionTasks);
  if (tasks.value && !tasks.value.split(',').every((task) => collectionTasks.includes(task))) {
    tasks.invalid(`must be a list of ${collectionTasks.join(', ')}, with commas and no spaces`);
  }
}

export function checkStaysExternallyManaged(metadata: Field<ObjectMeta>): void {
  const all = metadata.get('annotations');
  const managedBy = all.entry(annotations.managedBy);
  // clusterctl move replaces all annotations just before it deletes the object.
  const isMoving = all.entry(annotations.deleteForMove).value !== undefined;
  if (managedBy.previous !== undefined && managedBy.value === undefined && !isMoving) {
    managedBy.forbidden('cannot be removed, since another program built this infrastructure; put it back');
  }
}
