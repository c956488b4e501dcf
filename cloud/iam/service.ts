import { IAMClient, type Tag } from '@aws-sdk/client-iam';
import type { Aws } from '../account/aws.ts';
import { sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';
import { type Change, update } from '../engine/resource.ts';
import { type TagDiff, toTagList } from '../tags.ts';

export const iam: Service<IAMClient> = {
  id: 'IAM',
  prefix: 'iam',
  // AWS publishes no figure; the budget slows down by itself if this is too much.
  quotas: sharedQuota(40, 15),
  connect: (config) => new IAMClient(config),
};

interface TagCalls {
  tag(aws: Aws, tags: Tag[]): Promise<unknown>;
  untag(aws: Aws, keys: string[]): Promise<unknown>;
}

/** IAM has a pair of calls for each kind of resource. */
export function iamTagChanges(what: string, { set, remove }: TagDiff, calls: TagCalls): Change[] {
  const keys = Object.keys(set);
  return [
    ...(keys.length > 0
      ? [update(`tag ${what} with ${keys.join(', ')}`, (aws) => calls.tag(aws, toTagList(set)))]
      : []),
    ...(remove.length > 0
      ? [update(`remove the tags ${remove.join(', ')} from ${what}`, (aws) => calls.untag(aws, remove))]
      : []),
  ];
}
