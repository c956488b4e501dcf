import * as sdk from '@aws-sdk/client-ec2';
import { ec2Describe } from '../account/ec2-lookup.ts';
import { release } from '../instances/host.ts';
import { terminate } from '../instances/instance.ts';
import { describeInstances, isEnding } from '../instances/lookups.ts';
import { tagValue } from '../tags.ts';
import { ec2Listing } from './ec2-listing.ts';

export const instanceListing = ec2Listing({
  kind: 'instance',
  order: { stage: 'compute', position: 1 },
  describe: describeInstances,
  filters: [{ Name: 'instance-state-name', Values: ['pending', 'running', 'stopping', 'stopped', 'shutting-down'] }],
  deletion: terminate,
  details: (instance) => ({
    vpcId: instance.vpcId,
    isEnding: isEnding(instance),
    isPart: tagValue(instance.Tags, 'aws:autoscaling:groupName') !== undefined,
  }),
});

export const hosts = ec2Listing({
  kind: 'host',
  order: { stage: 'used-by-compute', position: 4 },
  describe: ec2Describe({
    command: (Filter, NextToken) => new sdk.DescribeHostsCommand({ Filter, NextToken, MaxResults: 500 }),
    itemsOf: (page) => page.Hosts,
    idOf: (host) => host.HostId,
  }),
  deletion: ({ HostId = '' }) => release(HostId),
});
