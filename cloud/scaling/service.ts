import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';
import { arn, type Setup } from '../declarations/grants.ts';

export const autoScaling: Service<AutoScalingClient> = {
  id: 'Auto Scaling',
  prefix: 'autoscaling',
  // AWS publishes no figure for this quota. The budget slows down by itself once calls are throttled.
  quotas: sharedQuota(200, 40),
  connect: (config) => new AutoScalingClient(config),
};

export const groupArns = (setup: Setup): string[] => [
  arn(setup, 'autoscaling', 'autoScalingGroup:*:autoScalingGroupName/*'),
];
