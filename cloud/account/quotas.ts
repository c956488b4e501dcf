import type { Quota } from './budget.ts';

type Limit = [size: number, perSecond: number];

export function isRead(operation: string): boolean {
  return /^(Describe|List|Get|Search|Head|Simulate)/.test(operation);
}

const ec2Limits: [RegExp, Limit][] = [
  [/^(Describe|List|Get|Search)/, [100, 20]],
  [/^(Run|Start)Instances$/, [5, 2]],
  [/^(Create|Delete)Tags$/, [100, 10]],
  [/^(Create|Delete)NatGateway$/, [10, 1]],
  [/^(Create|Modify|Delete)VpcEndpoints?$/, [4, 0.3]],
  [
    /^(TerminateInstances|CreateLaunchTemplateVersion|ModifyLaunchTemplate|ModifyInstanceMetadataOptions|ModifyNetworkInterfaceAttribute|(Create|Delete)NetworkInterface)$/,
    [100, 5],
  ],
];

/** EC2 gives each action a bucket of its own. */
export function ec2Quotas(operation: string): Quota[] {
  const [size, perSecond] = ec2Limits.find(([pattern]) => pattern.test(operation))?.[1] ?? [50, 5];
  return [{ name: operation, size, perSecond }];
}

/**
 * ELB counts a call against its category's quota and the account's. The tighter one comes first, so that a call does
 * not hold an account token while it waits.
 */
export function elbQuotas(operation: string): Quota[] {
  const all = { name: 'all', size: 40, perSecond: 10 };
  if (isRead(operation)) return [all];
  if (/^(Register|Deregister)/.test(operation)) return [{ name: 'registration', size: 20, perSecond: 4 }, all];
  if (/^CreateLoadBalancer$|Subnets$/.test(operation)) return [{ name: 'intensive', size: 10, perSecond: 0.2 }, all];
  return [{ name: 'mutating', size: 20, perSecond: 3 }, all];
}

export function quotaPerOperation(size: number, perSecond: number): (operation: string) => Quota[] {
  return (operation) => [{ name: operation, size, perSecond }];
}

export function sharedQuota(size: number, perSecond: number): () => Quota[] {
  return () => [{ name: 'all', size, perSecond }];
}

/** A bucket that holds less than one call would never admit any. */
export function scaled({ name, size, perSecond }: Quota, percent: number): Quota {
  return { name, size: Math.max(1, (size * percent) / 100), perSecond: (perSecond * percent) / 100 };
}
