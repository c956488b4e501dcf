import type { IdentityRef } from '../../api/identities.ts';
import type { ApiObject } from '../../api/kind.ts';
import { journalOf } from '../framework/object-journal.ts';
import { identityEntry } from '../framework/entries.ts';
import { refText } from './store.ts';

export type IdentityUser = Pick<ApiObject<object>, 'metadata'> & { spec?: object };

/** One object's need of one identity. Whether it is permitted is for others to say. */
export interface Use {
  identity: string;
  namespace: string;
  /** As `newcomerSince`. */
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

/** When a cluster came to be. Undefined for what follows its cluster, and for a deletion, which must always end. */
export function newcomerSince(object: IdentityUser): string | undefined {
  const { creationTimestamp, deletionTimestamp } = object.metadata;
  return namedBy(object) && !deletionTimestamp ? creationTimestamp : undefined;
}

/** An identity or Secret that is being deleted serves only the clusters that came before. The API server sets both times. */
export function comesTooLate(since: string | undefined, deletionTimestamp: string | undefined): boolean {
  return since !== undefined && deletionTimestamp !== undefined && since > deletionTimestamp;
}
