import type { Resource } from '../engine/resource.ts';
import { queueResource } from './queue.ts';
import { ruleResource, targetResource } from './rule.ts';
import type { EventScope } from './scope.ts';
import { queueTagsResource, ruleTagsResource } from './tags.ts';

/** The queue on which a cluster hears that its instances end, and the rule that feeds it. */
export function defineInstanceEvents(scope: EventScope, vpc: Resource): Resource[] {
  const queue = queueResource(scope, vpc);
  const rule = ruleResource(scope, queue);
  return [targetResource(scope, { queue, rule }), queueTagsResource(scope, queue), ruleTagsResource(scope, rule)];
}
