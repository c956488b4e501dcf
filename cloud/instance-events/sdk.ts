// Instance events are behind a gate, so this module and the SDKs behind it are loaded on first use.
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { SQSClient } from '@aws-sdk/client-sqs';
import { quotaPerOperation, sharedQuota } from '../account/quotas.ts';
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
export {
  CreateQueueCommand,
  DeleteMessageCommand,
  DeleteQueueCommand,
  GetQueueAttributesCommand,
  GetQueueUrlCommand,
  ListQueuesCommand,
  ListQueueTagsCommand,
  ReceiveMessageCommand,
  SetQueueAttributesCommand,
  TagQueueCommand,
  UntagQueueCommand,
} from '@aws-sdk/client-sqs';

export const sqs: Service<SQSClient> = {
  id: 'SQS',
  prefix: 'sqs',
  quotas: (operation) =>
    operation.endsWith('Message') ? sharedQuota(3000, 3000)() : quotaPerOperation(30, 30)(operation),
  // By default the SDK would send each call to the host in its queue's URL, past --service-endpoints.
  connect: (config) => new SQSClient({ ...config, useQueueUrlAsEndpoint: false }),
};

export const eventBridge: Service<EventBridgeClient> = {
  id: 'EventBridge',
  prefix: 'events',
  quotas: sharedQuota(50, 50),
  connect: (config) => new EventBridgeClient(config),
};
