import { EKSClient, TagResourceCommand, UntagResourceCommand } from '@aws-sdk/client-eks';
import { quotaPerOperation } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';
import { type Change, update } from '../engine/resource.ts';
import { diffTags, type Tags } from '../tags.ts';

export const eks: Service<EKSClient> = {
  id: 'EKS',
  prefix: 'eks',
  // AWS publishes no figure; the budget slows down by itself if this is too much.
  quotas: quotaPerOperation(20, 10),
  connect: (config) => new EKSClient(config),
};

/** EKS describes one thing per call and takes minutes over most changes, so it is polled gently. */
export const eksPollMs = 4000;

/** `what` names the resource in events, such as "EKS cluster prod". */
export function eksTagChanges(
  what: string,
  resourceArn: string | undefined,
  actual: Tags | undefined,
  wanted: Tags,
  appliedEarlier?: string[],
): Change[] {
  const { set, remove } = diffTags(actual ?? {}, wanted, appliedEarlier);
  const changes: Change[] = [];
  if (Object.keys(set).length > 0) {
    const command = new TagResourceCommand({ resourceArn, tags: set });
    changes.push(update(`tag ${what} with ${Object.keys(set).join(', ')}`, (aws) => aws.send(eks, command)));
  }
  if (remove.length > 0) {
    const command = new UntagResourceCommand({ resourceArn, tagKeys: remove });
    changes.push(update(`remove the tags ${remove.join(', ')} from ${what}`, (aws) => aws.send(eks, command)));
  }
  return changes;
}

/** What EKS finds wrong with a resource, as the end of a sentence. */
export function describeIssues(issues: { code?: string; message?: string }[] | undefined): string {
  return issues?.map(({ code, message }) => `${message} (${code})`).join('; ') || 'EKS gives no reason';
}

export function sameMembers(a: string[] = [], b: string[] = []): boolean {
  return a.every((item) => b.includes(item)) && b.every((item) => a.includes(item));
}
