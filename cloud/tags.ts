import { CreateTagsCommand, DeleteTagsCommand, type ResourceType, type TagSpecification } from '@aws-sdk/client-ec2';
import { ec2 } from './account/services.ts';
import { type Change, update } from './engine/resource.ts';

export type Tags = Record<string, string>;
export type TagList = { Key?: string; Value?: string }[];

export const capaTagPrefix = 'sigs.k8s.io/cluster-api-provider-aws/';
export const roleTag = `${capaTagPrefix}role`;
/** Its value is the random id of the Kubernetes object that owns the resource. */
export const ownerIdTag = 'capstan:owner-id';
/** Tells apart resources that have no name or place of their own until they are attached. */
export const slotTag = 'capstan:slot';

export function clusterTag(clusterName: string): string {
  return `${capaTagPrefix}cluster/${clusterName}`;
}

/** The tag by which the cloud controller and other in-cluster programs find a cluster's resources. */
export function cloudProviderTag(clusterName: string): string {
  return `kubernetes.io/cluster/${clusterName}`;
}

/** The Kubernetes object for which resources are made. */
export interface Owner {
  id: string;
  clusterName: string;
  additionalTags: Tags;
  /** Additional tags that were applied earlier, and so are ours to remove. */
  appliedTagKeys?: string[];
}

export function ownedTags(owner: Owner, role: string, name?: string, extra: Tags = {}): Tags {
  return {
    ...(name === undefined ? {} : { Name: name }),
    ...owner.additionalTags,
    ...extra,
    [clusterTag(owner.clusterName)]: 'owned',
    [roleTag]: role,
    [ownerIdTag]: owner.id,
  };
}

/**
 * - `ours`: it carries the owner's id.
 * - `unclaimed`: CAPA made it for a cluster of this name. It is ours only if an id in the spec leads to it.
 * - `namesake`: it belongs to another object, in a cluster of the same name.
 * - `foreign`: no provider made it for a cluster of this name.
 */
export type Ownership = 'ours' | 'unclaimed' | 'namesake' | 'foreign';

export function ownership(owner: Pick<Owner, 'id' | 'clusterName'>, list: TagList | undefined): Ownership {
  if (tagValue(list, clusterTag(owner.clusterName)) !== 'owned') return 'foreign';
  const id = tagValue(list, ownerIdTag);
  if (id === undefined) return 'unclaimed';
  return id === owner.id ? 'ours' : 'namesake';
}

/** Whether Capstan or CAPA made it, for whichever cluster. */
export function isProviderMade(list: TagList | undefined): boolean {
  return (list ?? []).some(({ Key, Value }) => Key?.startsWith(clusterTag('')) && Value === 'owned');
}

export function tagValue(list: TagList | undefined, key: string): string | undefined {
  const tag = list?.find(({ Key }) => Key === key);
  return tag && (tag.Value ?? '');
}

export function fromTagList(list: TagList | undefined): Tags {
  return Object.fromEntries((list ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

/** Sorted, because a request that is replayed under the same token must not differ. */
export function toTagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([Key, Value]) => ({ Key, Value }));
}

export function tagSpecifications(type: ResourceType, tags: Tags): TagSpecification[] {
  return [{ ResourceType: type, Tags: toTagList(tags) }];
}

export interface TagDiff {
  set: Tags;
  remove: string[];
}

/** Only keys that we applied earlier are ever removed: other people's tags stay. */
export function diffTags(actual: Tags, wanted: Tags, appliedEarlier: string[] = []): TagDiff {
  const differs = ([key, value]: [string, string]): boolean => !key.startsWith('aws:') && actual[key] !== value;
  return {
    set: Object.fromEntries(Object.entries(wanted).filter(differs)),
    remove: appliedEarlier.filter((key) => Object.hasOwn(actual, key) && !Object.hasOwn(wanted, key)),
  };
}

/** `parts` are further resources that get the same changes. */
export function ec2TagChanges(
  id: string,
  actual: TagList | undefined,
  wanted: Tags,
  appliedEarlier?: string[],
  parts: string[] = [],
): Change[] {
  const { set, remove } = diffTags(fromTagList(actual), wanted, appliedEarlier);
  const changes: Change[] = [];
  if (Object.keys(set).length > 0) {
    const command = new CreateTagsCommand({ Resources: [id, ...parts], Tags: toTagList(set) });
    changes.push(update(`tag ${id} with ${Object.keys(set).join(', ')}`, (aws) => aws.send(ec2, command)));
  }
  if (remove.length > 0) {
    const command = new DeleteTagsCommand({ Resources: [id, ...parts], Tags: remove.map((Key) => ({ Key })) });
    changes.push(update(`remove the tags ${remove.join(', ')} from ${id}`, (aws) => aws.send(ec2, command)));
  }
  return changes;
}
