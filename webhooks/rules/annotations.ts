import {
  adoptAnnotation,
  collectionTasks,
  deleteForMoveAnnotation,
  deleteVolumesAnnotation,
  deletionPolicyAnnotation,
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

/**
 * For every kind that owns AWS resources. Controllers read these annotations only at a deletion or a recovery, when it
 * is too late to report a typo.
 */
export function checkOwnershipAnnotations(metadata: Field<ObjectMeta>): void {
  const all = metadata.get('annotations');
  oneOf(all.entry(adoptAnnotation), ['true', 'false']);
  oneOf(all.entry(deletionPolicyAnnotation), ['delete', 'retain']);
  oneOf(all.entry(deletionProtectionAnnotation), ['true', 'false']);
}

/** For an AWSCluster or a control plane. */
export function checkTeardownAnnotations(metadata: Field<ObjectMeta>): void {
  checkOwnershipAnnotations(metadata);
  const all = metadata.get('annotations');
  oneOf(all.entry(deleteVolumesAnnotation), ['true', 'false', 'all']);
  const collect = all.entry(garbageCollectionAnnotation);
  if (collect.value !== undefined && !goBoolean.test(collect.value)) collect.invalid('must be true or false');
  const tasks = all.entry(garbageCollectionTasksAnnotation);
  if (tasks.value && !tasks.value.split(',').every((task) => collectionTasks.some((known) => known === task))) {
    tasks.invalid(`must be a list of ${collectionTasks.join(', ')}, with commas and no spaces`);
  }
}

/** For an annotation that has no effect on this kind, where the user may believe that it protects resources. */
export function warnOfMisplaced(metadata: Field<ObjectMeta>, key: string, place: string): void {
  const annotation = metadata.get('annotations').entry(key);
  if (annotation.isSet) annotation.warn(`protects nothing here; put it on ${place}`);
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
