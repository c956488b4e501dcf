import { base36Hash } from '../../api/names.ts';
import { isAwsError } from '../account/errors.ts';
import type { Calls } from '../account/lookup.ts';
import { wasTried } from '../engine/attempts.ts';
import type { Journal } from '../engine/journal.ts';
import type { ConditionSpec, Plan } from '../engine/resource.ts';
import { ownedTags, type Owner, ownerIdTag, type Tags } from '../tags.ts';

export interface EventScope {
  owner: Owner;
  notes: Pick<Journal, 'get'>;
  /** CAPA managed the cluster before, so the queue and rule that CAPA made under its name are its own. */
  takenOver: boolean;
  instanceIds: string[];
}

export const eventsCondition: ConditionSpec = {
  type: 'InstanceEventsReady',
  failedReason: 'InstanceEventsFailed',
  optional: true,
};

export const queueId = 'event-queue';
/** Holds the queue's URL while the queue is known to be the cluster's. */
export const queueNote = 'event-queue';

const maxRuleName = 64;

export function queueName({ clusterName }: Owner): string {
  return `${clusterName.replaceAll('.', '-')}-queue`;
}

export function ruleName({ clusterName }: Owner): string {
  const name = `${clusterName}-ec2-rule`;
  return name.length <= maxRuleName ? name : `${base36Hash(clusterName, 28)}-ec2-rule`;
}

export function arnOf(aws: Calls, service: 'sqs' | 'events', resource: string): string {
  return `arn:${aws.partition}:${service}:${aws.region}:${aws.accountId}:${resource}`;
}

export function tagsOf({ owner }: EventScope): Tags {
  return ownedTags(owner, 'common');
}

export function mayHaveQueue(notes: EventScope['notes']): boolean {
  return notes.get(queueNote) !== undefined || wasTried(notes, queueId, 'queue');
}

/**
 * CAPA's IAM policy can neither write nor read the tags of queues and rules. The owner id therefore also stands in the
 * Id of the queue's policy and in the rule's description.
 */
export function markOf({ id }: Owner): string {
  return `${ownerIdTag}=${id}`;
}

export function isOwn({ owner, takenOver }: EventScope, mark: string | undefined, looksLikeCapas: boolean): boolean {
  return mark?.startsWith(`${ownerIdTag}=`) ? mark === markOf(owner) : takenOver && looksLikeCapas;
}

export function nameIsTaken(what: string): Plan<never> {
  const why = `${what} exists and is not this cluster's; until it is removed, the periodic sweep finds ended instances`;
  return { blocked: { why, reason: 'OwnedByAnotherCluster' } };
}

/** Tagging at creation needs a permission that CAPA's IAM policy lacks. */
export async function createTagged(scope: EventScope, send: (tags?: Tags) => Promise<unknown>): Promise<unknown> {
  try {
    return await send(tagsOf(scope));
  } catch (error) {
    if (isAwsError(error, 'denied')) return send();
    throw error;
  }
}
