import type { Journal } from '../engine/journal.ts';
import type { Plan } from '../engine/resource.ts';
import {
  cloudProviderTag,
  ownedTags,
  type Owner,
  ownerIdTag,
  ownership,
  type TagList,
  type Tags,
  tagValue,
} from '../tags.ts';

/** What ties a launch template or a group to its pool. It is all that a teardown needs. */
export interface PoolScope {
  /** The name in AWS, which all clusters of an account and region compete for. */
  name: string;
  /** Its `clusterName` is the cluster's name to the cloud controller. */
  owner: Owner;
  /** Whether the object shows that CAPA made its resources, so that those without an owner id are its own. */
  adopts: boolean;
  notes: Pick<Journal, 'get'>;
}

export function poolTags({ name, owner }: PoolScope): Tags {
  return ownedTags(owner, 'node', name, { [cloudProviderTag(owner.clusterName)]: 'owned' });
}

export function owns({ owner, adopts }: PoolScope, tags: TagList | undefined): boolean {
  const status = ownership(owner, tags);
  return status === 'ours' || (status === 'unclaimed' && adopts);
}

export function nameTaken(scope: PoolScope, kind: string, tags: TagList | undefined): Plan<never> {
  const status = ownership(scope.owner, tags);
  const holder = status === 'foreign' ? 'another cluster or tool' : 'another pool in a cluster of the same name';
  const lost = `, or if this pool has lost its owner-id annotation, set that to the ${ownerIdTag} tag's value`;
  const cure = `give this pool another name${tagValue(tags, ownerIdTag) && status === 'namesake' ? lost : ''}`;
  return {
    blocked: { why: `the ${kind} ${scope.name} belongs to ${holder}; ${cure}`, reason: 'NameTaken', severity: 'Error' },
  };
}
