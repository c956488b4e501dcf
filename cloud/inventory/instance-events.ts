// Under CAPA's IAM policy, queues and rules get no tags. They are found by name, and their owner by its mark.
import * as events from '@aws-sdk/client-eventbridge';
import * as queueSdk from '@aws-sdk/client-sqs';
import type { Aws } from '../account/aws.ts';
import { allPages } from '../account/lookup.ts';
import { apiCall, destroy, keyed } from '../engine/change.ts';
import { queueByName } from '../instance-events/queue.ts';
import { stateChange } from '../instance-events/rule.ts';
import { eventBridge, sqs } from '../instance-events/sdk.ts';
import { bindingIn, bindingInMark, bindingMark, bindingTag } from '../ownership/owner.ts';
import { fromTagList, type Tags, toTagList } from '../tags.ts';
import { describeEach, type Item, type Listing } from './item.ts';

const ruleSuffix = '-ec2-rule';

function asTags(mark: string | undefined): Tags {
  const binding = bindingInMark(mark);
  return binding ? bindingTag(binding) : {};
}

function asMark(tags: Tags): string | undefined {
  const binding = bindingIn(tags);
  return binding && bindingMark(binding);
}

async function describeQueue(aws: Aws, name: string): Promise<Item | undefined> {
  const queue = await aws.read(queueByName, name);
  if (!queue) return undefined;
  const { url: QueueUrl, arn, policy } = queue;
  const sids = [policy.Statement ?? []].flat().map(({ Sid = '' }) => Sid);
  const madeFor = sids.map((sid) => new RegExp(`^CAPAEvents_(.+)${ruleSuffix}_`).exec(sid)?.[1]).find(Boolean);
  if (madeFor === undefined && !bindingInMark(policy.Id)) return undefined;
  const { Tags } = await aws.send(sqs, new queueSdk.ListQueueTagsCommand({ QueueUrl }));
  return {
    ...{ id: arn, name, madeFor },
    tags: { ...Tags, ...asTags(policy.Id) },
    // The mark decides, so it goes last.
    async setTags(view, tags) {
      await view.send(sqs, new queueSdk.TagQueueCommand({ QueueUrl, Tags: tags }));
      const Attributes = { Policy: JSON.stringify({ ...policy, Id: asMark(tags) }) };
      await view.send(sqs, new queueSdk.SetQueueAttributesCommand({ QueueUrl, Attributes }));
    },
    removal: () => [destroy(`queue ${name}`, apiCall(sqs, new queueSdk.DeleteQueueCommand({ QueueUrl })))],
  };
}

export const queues: Listing = {
  kind: 'queue',
  async list(aws) {
    const names = await allPages(async (NextToken) => {
      const page = await aws.send(sqs, new queueSdk.ListQueuesCommand({ NextToken, MaxResults: 1000 }));
      return [page.QueueUrls?.map((url) => url.slice(url.lastIndexOf('/') + 1)), page.NextToken];
    });
    return describeEach(
      names.filter((name) => name.endsWith('-queue')),
      (name) => describeQueue(aws, name),
    );
  },
};

async function describeRule(aws: Aws, rule: events.Rule): Promise<Item> {
  const { Name = '', Arn: ResourceARN = '', Description, EventPattern, State } = rule;
  const [{ Tags }, { Targets = [] }] = await Promise.all([
    aws.send(eventBridge, new events.ListTagsForResourceCommand({ ResourceARN })),
    aws.send(eventBridge, new events.ListTargetsByRuleCommand({ Rule: Name })),
  ]);
  const cluster = Name.slice(0, -ruleSuffix.length);
  const Ids = Targets.flatMap(({ Id }) => Id ?? []);
  return {
    id: ResourceARN,
    name: Name,
    madeFor: Ids.includes(`${cluster.replaceAll('.', '-')}-queue`) ? cluster : undefined,
    tags: { ...fromTagList(Tags), ...asTags(Description) },
    async setTags(view, tags) {
      await view.send(eventBridge, new events.TagResourceCommand({ ResourceARN, Tags: toTagList(tags) }));
      const request = { Name, EventPattern, State, Description: asMark(tags) };
      await view.send(eventBridge, new events.PutRuleCommand(request));
    },
    removal: () => [
      destroy(
        `rule ${Name}`,
        keyed([Name], async (view) => {
          if (Ids.length > 0) await view.send(eventBridge, new events.RemoveTargetsCommand({ Rule: Name, Ids }));
          await view.send(eventBridge, new events.DeleteRuleCommand({ Name }));
        }),
      ),
    ],
  };
}

export const rules: Listing = {
  kind: 'event-rule',
  async list(aws) {
    const all = await allPages(async (NextToken) => {
      const page = await aws.send(eventBridge, new events.ListRulesCommand({ NextToken }));
      return [page.Rules, page.NextToken];
    });
    return describeEach(
      all.filter(({ Name, EventPattern }) => Name?.endsWith(ruleSuffix) && EventPattern?.includes(stateChange)),
      (rule) => describeRule(aws, rule),
    );
  },
};
