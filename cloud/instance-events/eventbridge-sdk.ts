// Instance events are behind a gate, so this module and the SDK behind it are loaded on first use.
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';

export {
  DeleteRuleCommand,
  DescribeRuleCommand,
  ListRulesCommand,
  ListTagsForResourceCommand,
  ListTargetsByRuleCommand,
  PutRuleCommand,
  PutTargetsCommand,
  RemoveTargetsCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-eventbridge';

export const service: Service<EventBridgeClient> = {
  id: 'EventBridge',
  prefix: 'events',
  quotas: sharedQuota(50, 50),
  connect: (config) => new EventBridgeClient(config),
};
