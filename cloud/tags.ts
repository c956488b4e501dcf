import { CreateTagsCommand, DeleteTagsCommand, type ResourceType, type TagSpecification } from '@aws-sdk/client-ec2';
import type { Aws } from './account/aws.ts';
import type { Calls } from './account/lookup.ts';
import { ec2 } from './account/services.ts';
import { declarePermissions } from './declarations/declaration.ts';
import { allow } from './declarations/grants.ts';
import { update, type Change } from './engine/change.ts';

export type Tags = Record<string, string>;
export type TagList = { Key?: string; Value?: string }[];

export const capaTagPrefix = 'sigs.k8s.io/cluster-api-provider-aws/';
export const roleTag = `${capaTagPrefix}role`;
/** `<namespace>/<name>` of the Machine that an instance or its bootstrap data is for. */
export const machineNameTag = 'MachineName';
/** What a resource was made for, such as an Elastic IP's zone. It identifies one that is not attached yet. */
export const slotTag = 'capstan:slot';

export function clusterTag(clusterName: string): string {
  return `${capaTagPrefix}cluster/${clusterName}`;
}

/** The tag by which the cloud controller and other in-cluster programs find a cluster's resources. */
export function cloudProviderTag(clusterName: string): string {
  return `kubernetes.io/cluster/${clusterName}`;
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
  const adding = update(`tag ${what} with ${keys.join(', ')}`, [what, set], (aws) => calls.tag(aws, toTagList(set)));
  const removing = update(`remove the tags ${remove.join(', ')} from ${what}`, [what, remove], (aws) =>
    calls.untag(aws, remove),
  );
  return [...(keys.length > 0 ? [adding] : []), ...(remove.length > 0 ? [removing] : [])];
}

declarePermissions({ core: [allow('ec2', 'CreateTags DeleteTags')] });

export function tagEc2(aws: Calls, Resources: string[], Tags: TagList): Promise<unknown> {
  return aws.send(ec2, new CreateTagsCommand({ Resources, Tags }));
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
    tag: (aws, Tags) => tagEc2(aws, Resources, Tags),
    untag: (aws, keys) => aws.send(ec2, new DeleteTagsCommand({ Resources, Tags: keys.map((Key) => ({ Key })) })),
  });
}
