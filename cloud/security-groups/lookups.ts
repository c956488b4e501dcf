import { DescribeSecurityGroupsCommand } from '@aws-sdk/client-ec2';
import { byFilter, byTagKey, ec2Describe } from '../account/ec2-lookup.ts';

export const describeSecurityGroups = ec2Describe({
  command: (Filters, NextToken) => new DescribeSecurityGroupsCommand({ Filters, NextToken, MaxResults: 1000 }),
  itemsOf: (page) => page.SecurityGroups,
  idOf: (group) => group.GroupId,
});

export const securityGroupsByVpc = byFilter(describeSecurityGroups, 'vpc-id', ({ VpcId }) => [VpcId]);
export const securityGroupsByTag = byTagKey(describeSecurityGroups);
