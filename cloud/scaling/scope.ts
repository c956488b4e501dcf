import type { Plan } from '../engine/resource.ts';
import type { JournalView } from '../journal/journal.ts';
import { adoptionAdvice, bindingIn, bindingTag, ownedTags, type Owner, ownership, owns } from '../ownership/owner.ts';
import { cloudProviderTag, type TagList, type Tags } from '../tags.ts';

/** What ties a launch template or a group to its pool. It is all that a teardown needs. */
export interface PoolScope {
  /** The name in AWS, which all clusters of an account and region compete for. */
  name: string;
  /** Its `clusterName` is the cluster's name to the cloud controller. */
  owner: Owner;
  /** Whether the object shows that CAPA made its resources, so that those without an owner id are its own. */
  adopts: boolean;
  journal: JournalView;
}

export function poolTags({ name, owner }: PoolScope): Tags {
  return ownedTags(owner, 'node', name, { [cloudProviderTag(owner.clusterName)]: 'owned' });
}

/**
 * For the instances and volumes that a launch template tags. They have only the owner id: their group shows whose they
 * are, and the template's digests, which decide about new versions, cover these tags.
 */
export function memberTags(scope: PoolScope): Tags {
  return { ...poolTags(scope), ...bindingTag({ id: scope.owner.id }) };
}

export function poolOwns({ owner, adopts }: PoolScope, tags: TagList | undefined): boolean {
  return owns(owner, tags, adopts);
}

/** Whether its owner tag has the pool's address. Nothing else is written to it until that is so. */
export function isTagged({ owner }: PoolScope, tags: TagList | undefined): boolean {
  return bindingIn(tags)?.address === owner.address;
}

export function nameTaken(scope: PoolScope, kind: string, tags: TagList | undefined): Plan<never> {
  const status = ownership(scope.owner, tags);
  const holder = status === 'foreign' ? 'another cluster or tool' : 'another pool in a cluster of the same name';
  const why = `the ${kind} ${scope.name} belongs to ${holder}; give this pool another name${adoptionAdvice(tags)}`;
  return { blocked: { why, reason: 'NameTaken', severity: 'Error' } };
}
