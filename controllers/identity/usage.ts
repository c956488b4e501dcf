import type { IdentityRef } from '../../api/identities.ts';
import type { ApiObject } from '../../api/kind.ts';
import { journalOf } from '../framework/object-journal.ts';
import { identityEntry } from '../framework/entries.ts';
import { refText } from './store.ts';

export type IdentityUser = Pick<ApiObject<object>, 'metadata'> & { spec?: object };

/** One object's reference to one identity, whether or not its namespace is allowed to use it. */
export interface Use {
  identity: string;
  namespace: string;
  /** When the cluster was created; see `newcomerSince`. */
  since?: string;
}

const namedBy = ({ spec }: IdentityUser): IdentityRef | undefined =>
  (spec as { identityRef?: IdentityRef } | undefined)?.identityRef;

/** The identities that an object names, or last reached AWS with: a machine may outlive the cluster that named it. */
export function usesOf(object: IdentityUser): Use[] {
  const { namespace = '' } = object.metadata;
  const named = namedBy(object);
  const noted = journalOf(object).get(identityEntry);
  return [
    ...(named ? [{ identity: refText(named), namespace, since: newcomerSince(object) }] : []),
    ...(noted ? [{ identity: noted, namespace }] : []),
  ];
}

/**
 * The creation time of an object that names an identity. Undefined for machines and pools, which use their cluster's,
 * and during a deletion, which must always be able to finish.
 */
export function newcomerSince(object: IdentityUser): string | undefined {
  const { creationTimestamp, deletionTimestamp } = object.metadata;
  return namedBy(object) && !deletionTimestamp ? creationTimestamp : undefined;
}

/** Whether the cluster was created after the identity's or Secret's deletion began. The API server sets both times. */
export function comesTooLate(since: string | undefined, deletionTimestamp: string | undefined): boolean {
  return since !== undefined && deletionTimestamp !== undefined && since > deletionTimestamp;
}
