import { DescribeInstanceTypesCommand, type InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { Aws } from '../account/aws.ts';
import { byFilter, ec2Describe } from '../account/ec2-lookup.ts';
import { unless } from '../account/errors.ts';
import { Problem } from '../engine/resource.ts';

export type Architecture = 'x86_64' | 'arm64';

const typesByName = byFilter(
  ec2Describe({
    command: (Filters, NextToken) => new DescribeInstanceTypesCommand({ Filters, NextToken, MaxResults: 100 }),
    itemsOf: (page) => page.InstanceTypes,
    idOf: (type) => type.InstanceType,
  }),
  'instance-type',
  (type) => [type.InstanceType],
  'fact',
);

export async function findInstanceType(aws: Aws, name: string): Promise<InstanceTypeInfo> {
  const [type] = await aws.read(typesByName, name);
  if (!type) throw new Problem(`there is no instance type ${name} in ${aws.region}`);
  return type;
}

/** Older IAM policies do not allow asking; x86_64 is assumed then, as it is without a type. */
export async function architectureOf(aws: Aws, instanceType: string | undefined): Promise<Architecture> {
  const type = instanceType ? await unless(findInstanceType(aws, instanceType), 'denied') : undefined;
  return type?.ProcessorInfo?.SupportedArchitectures?.includes('arm64') ? 'arm64' : 'x86_64';
}
