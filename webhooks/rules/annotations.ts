import {
  collectionTasks,
  deleteForMoveAnnotation,
  deleteVolumesAnnotation,
  deletionProtectionAnnotation,
  garbageCollectionAnnotation,
  garbageCollectionTasksAnnotation,
  managedByAnnotation,
} from '../../api/annotations.ts';
import type { ObjectMeta } from '../../api/kind.ts';
import type { Field } from '../admission/field.ts';
import { oneOf } from './values.ts';

const goBoolean = /^(1|t|T|true|True|TRUE|0|f|F|false|False|FALSE)$/;

export function isDeletionProtected({ annotations: own = {} }: ObjectMeta): boolean {
  return own[deletionProtectionAnnotation] === 'true' && !(deleteForMoveAnnotation in own);
}

/** These are read at deletion, when it is too late to learn of a typo. */
export function checkTeardownAnnotations(metadata: Field<ObjectMeta>): void {
  const all = metadata.get('annotations');
  oneOf(all.entry(deletionProtectionAnnotation), ['true', 'false']);
  oneOf(all.entry(deleteVolumesAnnotation), ['true', 'false', 'all']);
  const collect = all.entry(garbageCollectionAnnotation);
  if (collect.value !== undefined && !goBoolean.test(collect.value)) collect.invalid('must be true or false');
  const tasks = all.entry(garbageCollectionTasksAnnotation);
  if (tasks.value && !tasks.value.split(',').every((task) => collectionTasks.some((known) => known === task))) {
    tasks.invalid(`must be a list of ${collectionTasks.join(', ')}, with commas and no spaces`);
  }
}

export function checkStaysExternallyManaged(metadata: Field<ObjectMeta>): void {
  const all = metadata.get('annotations');
  const managedBy = all.entry(managedByAnnotation);
  // clusterctl move replaces all annotations just before it deletes the object.
  const isMoving = all.entry(deleteForMoveAnnotation).value !== undefined;
  if (managedBy.previous !== undefined && managedBy.value === undefined && !isMoving) {
    managedBy.forbidden('cannot be removed, since another program built this infrastructure; put it back');
  }
}
