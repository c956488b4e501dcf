import type { AWSClusterRoleIdentity, AWSClusterStaticIdentity } from '../../api/identities.ts';
import { allowsNamespace } from './allowed-namespaces.ts';
import { type IdentityStore, parseRefText, refText } from './store.ts';
import { comesTooLate, type Use } from './usage.ts';

export const secretHold = (name: string): string => `Secret/${name}`;

/** The identities and Secrets in use. Each chain of sources is followed up to the first that its user may not use. */
export function heldBy(uses: Iterable<Use>, store: IdentityStore): Set<string> {
  return new Set([...uses].flatMap((use) => [...chainOf(use, store)]));
}

function chainOf({ identity: first, namespace, since }: Use, store: IdentityStore): Set<string> {
  const labelsOf = (): Record<string, string> => store.namespaces.get(namespace)?.metadata.labels ?? {};
  const chain = new Set<string>();
  let ref = parseRefText(first);
  while (ref && !chain.has(refText(ref))) {
    const identity = store[ref.kind].get(ref.name);
    if (!identity || comesTooLate(since, identity.metadata.deletionTimestamp)) break;
    if (!allowsNamespace(identity.spec?.allowedNamespaces, namespace, labelsOf)) break;
    chain.add(refText(ref));
    const { secretRef, sourceIdentityRef } = identity.spec as Partial<
      AWSClusterStaticIdentity['spec'] & AWSClusterRoleIdentity['spec']
    >;
    const secret = secretRef && store.secrets.get(`${store.ownNamespace}/${secretRef}`);
    if (secret && !comesTooLate(since, secret.metadata.deletionTimestamp)) chain.add(secretHold(secretRef));
    ref = sourceIdentityRef;
  }
  return chain;
}
