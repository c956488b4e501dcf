// The journal entries that objects of every kind can have.
import { type Codec, flag, nameSet, text } from '../../cloud/journal/codecs.ts';
import { entry } from '../../cloud/journal/entry.ts';

/** The name of the object's Cluster. It is part of every tag, so it has to outlast an orphaning delete of the Cluster. */
export const clusterEntry = entry('cluster', text);

/** `<kind>/<name>` of the identity with which the object last reached AWS. */
export const identityEntry = entry('identity', text);
export const accountEntry = entry('account', text);
/** AWS has shown resources of the object's in that account, which it did not create itself. */
export const hasResourcesEntry = entry('has-resources', flag);
/** CAPA managed the object before. */
export const takenOverEntry = entry('taken-over-from', {
  ...flag,
  encode: (isSet) => (isSet ? 'capa' : undefined),
} satisfies Codec<boolean>);
/** The keys of the additional tags that were applied, so that one that leaves the spec can be told from someone else's. */
export const tagKeysEntry = entry('tags', nameSet);
