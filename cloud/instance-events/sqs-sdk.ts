// Instance events are behind a gate, so this module and the SDK behind it are loaded on first use.
import { SQSClient } from '@aws-sdk/client-sqs';
import { quotaPerOperation, sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';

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

export const service: Service<SQSClient> = {
  id: 'SQS',
  prefix: 'sqs',
  quotas: (operation) =>
    operation.endsWith('Message') ? sharedQuota(3000, 3000)() : quotaPerOperation(30, 30)(operation),
  // By default the SDK would send each call to the host in its queue's URL, past --service-endpoints.
  connect: (config) => new SQSClient({ ...config, useQueueUrlAsEndpoint: false }),
};
