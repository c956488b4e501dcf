import { IAMClient } from '@aws-sdk/client-iam';
import { sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';

export const iam: Service<IAMClient> = {
  id: 'IAM',
  prefix: 'iam',
  // AWS publishes no figure; the budget slows down by itself if this is too much.
  quotas: sharedQuota(40, 15),
  connect: (config) => new IAMClient(config),
};
