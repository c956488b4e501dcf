import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';

export const autoScaling: Service<AutoScalingClient> = {
  id: 'Auto Scaling',
  prefix: 'autoscaling',
  // AWS publishes no figure for this quota. The budget slows down by itself once calls are throttled.
  quotas: sharedQuota(200, 40),
  connect: (config) => new AutoScalingClient(config),
};
