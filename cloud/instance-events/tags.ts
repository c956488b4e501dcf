import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import { type Lookup, singleLookup } from '../account/lookup.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import { diffTags, fromTagList, tagDiffChanges, type Tags, toTagList } from '../tags.ts';
import type { Queue } from './queue.ts';
import { type EventScope, queueName, ruleName, tagsOf } from './scope.ts';

/** `key` is the queue's URL or the rule's ARN. */
interface Tagging {
  /** Undefined where the identity may not read tags; they are then left alone. */
  lookup: Lookup<Tags | undefined>;
  tag(aws: Aws, key: string, tags: Tags): Promise<unknown>;
  untag(aws: Aws, key: string, TagKeys: string[]): Promise<unknown>;
}

const queueTagging: Tagging = {
  lookup: singleLookup(async (aws, QueueUrl) => {
    const { sqs, ListQueueTagsCommand } = await import('./sdk.ts');
    const reply = await unless(aws.send(sqs, new ListQueueTagsCommand({ QueueUrl })), 'denied', 'not-found');
    return reply && { ...reply.Tags };
  }),
  async tag(aws, QueueUrl, Tags) {
    const { sqs, TagQueueCommand } = await import('./sdk.ts');
    return aws.send(sqs, new TagQueueCommand({ QueueUrl, Tags }));
  },
  async untag(aws, QueueUrl, TagKeys) {
    const { sqs, UntagQueueCommand } = await import('./sdk.ts');
    return aws.send(sqs, new UntagQueueCommand({ QueueUrl, TagKeys }));
  },
};

const ruleTagging: Tagging = {
  lookup: singleLookup(async (aws, ResourceARN) => {
    const { eventBridge, ListTagsForResourceCommand } = await import('./sdk.ts');
    const command = new ListTagsForResourceCommand({ ResourceARN });
    const reply = await unless(aws.send(eventBridge, command), 'denied', 'not-found');
    return reply && fromTagList(reply.Tags);
  }),
  async tag(aws, ResourceARN, tags) {
    const { eventBridge, TagResourceCommand } = await import('./sdk.ts');
    return aws.send(eventBridge, new TagResourceCommand({ ResourceARN, Tags: toTagList(tags) }));
  },
  async untag(aws, ResourceARN, TagKeys) {
    const { eventBridge, UntagResourceCommand } = await import('./sdk.ts');
    return aws.send(eventBridge, new UntagResourceCommand({ ResourceARN, TagKeys }));
  },
};

function tagsResource<Output>(
  scope: EventScope,
  { what, target, keyOf }: { what: string; target: Resource<Output>; keyOf: (output: Output) => string },
  tagging: Tagging,
): Resource {
  return resource({
    id: `${target.id}/tags`,
    declaration: target.declaration,
    needs: { target },
    async observe(aws, inputs) {
      const key = keyOf(inputs.target as Output);
      return { key, actual: await aws.read(tagging.lookup, key) };
    },
    diff({ key, actual }): Plan {
      if (!actual) return {};
      const changes = tagDiffChanges(what, diffTags(actual, tagsOf(scope), scope.owner.appliedTagKeys), {
        tag: (aws, list) => tagging.tag(aws, key, fromTagList(list)),
        untag: (aws, keys) => tagging.untag(aws, key, keys),
      });
      return { changes };
    },
  });
}

export function tagResources(scope: EventScope, queue: Resource<Queue>, rule: Resource<string>): Resource[] {
  return [
    tagsResource(
      scope,
      { what: `queue ${queueName(scope.owner)}`, target: queue, keyOf: ({ url }) => url },
      queueTagging,
    ),
    tagsResource(scope, { what: `rule ${ruleName(scope.owner)}`, target: rule, keyOf: (arn) => arn }, ruleTagging),
  ];
}
