import { CreateTagsCommand, DeleteTagsCommand, type ResourceType, type TagSpecification } from '@aws-sdk/client-ec2';
import { ownerIdAnnotation } from '../api/annotations.ts';
import type { Aws } from './account/aws.ts';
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

/** Ends a message about a resource that is in the way: its owner id, if it has one, may be the one that we have lost. */
export function lostIdAdvice(ownerId: string | undefined, whose: string): string {
  return ownerId ? `, or if it is this ${whose}'s, set the annotation ${ownerIdAnnotation} to ${ownerId}` : '';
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

interface TagDiff {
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

interface TagCalls {
  tag(aws: Aws, tags: { Key: string; Value: string }[]): Promise<unknown>;
  untag(aws: Aws, keys: string[]): Promise<unknown>;
}

/** `what` names the resource in events, such as "EKS cluster prod". */
export function tagDiffChanges(what: string, { set, remove }: TagDiff, calls: TagCalls): Change[] {
  const keys = Object.keys(set);
  const adding = update(`tag ${what} with ${keys.join(', ')}`, (aws) => calls.tag(aws, toTagList(set)));
  const removing = update(`remove the tags ${remove.join(', ')} from ${what}`, (aws) => calls.untag(aws, remove));
  return [...(keys.length > 0 ? [adding] : []), ...(remove.length > 0 ? [removing] : [])];
}

/** `parts` are further resources that get the same changes. */
export function ec2TagChanges(
  id: string,
  actual: TagList | undefined,
  wanted: Tags,
  appliedEarlier?: string[],
  parts: string[] = [],
): Change[] {
  const Resources = [id, ...parts];
  return tagDiffChanges(id, diffTags(fromTagList(actual), wanted, appliedEarlier), {
    tag: (aws, Tags) => aws.send(ec2, new CreateTagsCommand({ Resources, Tags })),
    untag: (aws, keys) => aws.send(ec2, new DeleteTagsCommand({ Resources, Tags: keys.map((Key) => ({ Key })) })),
  });
}
