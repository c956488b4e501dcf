import type { AWSClusterRoleIdentity, IdentityRef } from '../../api/identities.ts';
import type { ApiObject } from '../../api/kind.ts';
import { identityNote, journalOf } from '../shared/claim.ts';
import { refText } from './store.ts';

export type IdentityUser = Pick<ApiObject<object>, 'metadata'> & { spec?: object };

/** The identities that an object names, or last reached AWS with: a machine may outlive the cluster that named it. */
export function identitiesOf(object: IdentityUser): string[] {
  const { identityRef } = (object.spec ?? {}) as { identityRef?: IdentityRef };
  return [identityRef && refText(identityRef), journalOf(object)?.get(identityNote)].filter((ref) => ref !== undefined);
}

/** Adds the sources of the given identities, to the end of each chain. */
export function withSources(used: Iterable<string>, roles: AWSClusterRoleIdentity[]): Set<string> {
  const sourceOf = new Map<string, string>();
  const result = new Set(used);
  for (const { metadata, spec } of roles) {
    if (!spec?.sourceIdentityRef) continue;
    sourceOf.set(refText({ kind: 'AWSClusterRoleIdentity', name: metadata.name }), refText(spec.sourceIdentityRef));
  }
  // Iteration also visits what is added along the way, and each identity only once.
  for (const ref of result) result.add(sourceOf.get(ref) ?? ref);
  return result;
}
