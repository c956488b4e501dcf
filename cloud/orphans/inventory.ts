import { DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import * as sdk from '@aws-sdk/client-ec2';
import type { MetadataBearer } from '@smithy/types';
import { describeAll, type Ec2Describe } from '../account/ec2-lookup.ts';
import { allPages, type Calls } from '../account/lookup.ts';
import { describeInstances, isEnding } from '../instances/lookups.ts';
import { ownerIdTag } from '../ownership/binding.ts';
import { autoScaling } from '../scaling/service.ts';
import { GetResourcesCommand, tagging } from '../storage/s3.ts';
import { fromTagList, roleTag, type TagList, type Tags } from '../tags.ts';

export interface TaggedResource {
  kind: string;
  id: string;
  tags: Tags;
}

export interface Listing {
  what: string;
  list(aws: Calls, tagKey: string): Promise<TaggedResource[]>;
}

/** Everything that CAPA or Capstan makes has one of these. */
export const markerTags = [roleTag, ownerIdTag];

/** `counts` leaves out what has ended, and what goes away with something else that is listed. */
function ec2Listing<
  Input extends object,
  Output extends MetadataBearer & { NextToken?: string },
  Item extends { Tags?: TagList },
>(kind: string, describe: Ec2Describe<Input, Output, Item>, counts: (item: Item) => boolean = () => true): Listing {
  return {
    what: `${kind}s`,
    async list(aws, tagKey) {
      const items = await describeAll(aws, describe, [{ Name: 'tag-key', Values: [tagKey] }]);
      return items
        .filter(counts)
        .map((item) => ({ kind, id: describe.idOf(item) ?? '', tags: fromTagList(item.Tags) }));
    },
  };
}

const isLive = ({ State }: { State?: string }): boolean => !/^(delet|released)/i.test(State ?? '');

// The tagging API would do for EC2 too, but it goes on listing resources after they are deleted.
// prettier-ignore
const ec2Listings = [
  ec2Listing('instance', describeInstances,
    (instance) => !isEnding(instance) && !instance.Tags.some(({ Key }) => Key === 'aws:autoscaling:groupName')),
  ec2Listing('vpc', { command: (Filters, NextToken) => new sdk.DescribeVpcsCommand({ Filters, NextToken }),
    itemsOf: (page) => page.Vpcs, idOf: (item) => item.VpcId }),
  ec2Listing('subnet', { command: (Filters, NextToken) => new sdk.DescribeSubnetsCommand({ Filters, NextToken }),
    itemsOf: (page) => page.Subnets, idOf: (item) => item.SubnetId }),
  ec2Listing('route-table', { command: (Filters, NextToken) => new sdk.DescribeRouteTablesCommand({ Filters, NextToken }),
    itemsOf: (page) => page.RouteTables, idOf: (item) => item.RouteTableId }),
  ec2Listing('security-group', { command: (Filters, NextToken) => new sdk.DescribeSecurityGroupsCommand({ Filters, NextToken }),
    itemsOf: (page) => page.SecurityGroups, idOf: (item) => item.GroupId }),
  ec2Listing('internet-gateway', { command: (Filters, NextToken) => new sdk.DescribeInternetGatewaysCommand({ Filters, NextToken }),
    itemsOf: (page) => page.InternetGateways, idOf: (item) => item.InternetGatewayId }),
  ec2Listing('egress-only-internet-gateway', { command: (Filters, NextToken) => new sdk.DescribeEgressOnlyInternetGatewaysCommand({ Filters, NextToken }),
    itemsOf: (page) => page.EgressOnlyInternetGateways, idOf: (item) => item.EgressOnlyInternetGatewayId }),
  ec2Listing('nat-gateway', { command: (Filter, NextToken) => new sdk.DescribeNatGatewaysCommand({ Filter, NextToken }),
    itemsOf: (page) => page.NatGateways, idOf: (item) => item.NatGatewayId }, (item) => isLive(item)),
  ec2Listing('vpc-endpoint', { command: (Filters, NextToken) => new sdk.DescribeVpcEndpointsCommand({ Filters, NextToken }),
    itemsOf: (page) => page.VpcEndpoints, idOf: (item) => item.VpcEndpointId }, (item) => isLive(item)),
  ec2Listing('elastic-ip', { command: (Filters) => new sdk.DescribeAddressesCommand({ Filters }),
    itemsOf: (page) => page.Addresses, idOf: (item) => item.AllocationId }),
  ec2Listing('volume', { command: (Filters, NextToken) => new sdk.DescribeVolumesCommand({ Filters, NextToken, MaxResults: 500 }),
    itemsOf: (page) => page.Volumes, idOf: (item) => item.VolumeId }, ({ State }) => State === 'available'),
  ec2Listing('network-interface', { command: (Filters, NextToken) => new sdk.DescribeNetworkInterfacesCommand({ Filters, NextToken, MaxResults: 1000 }),
    itemsOf: (page) => page.NetworkInterfaces?.map((item) => ({ ...item, Tags: item.TagSet })),
    idOf: (item) => item.NetworkInterfaceId }, ({ Status }) => Status === 'available'),
  ec2Listing('launch-template', { command: (Filters, NextToken) => new sdk.DescribeLaunchTemplatesCommand({ Filters, NextToken }),
    itemsOf: (page) => page.LaunchTemplates, idOf: (item) => item.LaunchTemplateId }),
  ec2Listing('host', { command: (Filter, NextToken) => new sdk.DescribeHostsCommand({ Filter, NextToken }),
    itemsOf: (page) => page.Hosts, idOf: (item) => item.HostId }, (item) => isLive(item)),
];

const groups: Listing = {
  what: 'Auto Scaling groups',
  async list(aws, tagKey) {
    const all = await allPages(async (NextToken) => {
      const request = { Filters: [{ Name: 'tag-key', Values: [tagKey] }], MaxRecords: 100, NextToken };
      const page = await aws.send(autoScaling, new DescribeAutoScalingGroupsCommand(request));
      return [page.AutoScalingGroups, page.NextToken];
    });
    return all.map(({ AutoScalingGroupName: id = '', Tags }) => ({
      kind: 'auto-scaling-group',
      id,
      tags: fromTagList(Tags),
    }));
  },
};

const kindsByArn: [type: string, arn: RegExp, kind: string][] = [
  ['elasticloadbalancing:loadbalancer', /:elasticloadbalancing:.*:loadbalancer\//, 'load-balancer'],
  ['elasticloadbalancing:targetgroup', /:elasticloadbalancing:.*:targetgroup\//, 'target-group'],
  ['ec2:carrier-gateway', /:ec2:.*:carrier-gateway\//, 'carrier-gateway'],
  ['eks:cluster', /:eks:.*:cluster\//, 'eks-cluster'],
  ['eks:nodegroup', /:eks:.*:nodegroup\//, 'eks-nodegroup'],
  ['eks:fargateprofile', /:eks:.*:fargateprofile\//, 'fargate-profile'],
  ['secretsmanager:secret', /:secretsmanager:/, 'secret'],
  ['ssm:parameter', /:ssm:/, 'parameter'],
  ['s3', /:s3:::/, 'bucket'],
  ['sqs', /:sqs:/, 'queue'],
  ['events:rule', /:events:/, 'event-rule'],
];

const others: Listing = {
  what: 'load balancers, EKS, secrets, parameters, buckets, queues and rules',
  async list(aws, Key) {
    const request = {
      TagFilters: [{ Key }],
      ResourceTypeFilters: kindsByArn.map(([type]) => type),
      ResourcesPerPage: 100,
    };
    const all = await allPages(async (PaginationToken) => {
      const page = await aws.send(tagging, new GetResourcesCommand({ ...request, PaginationToken }));
      return [page.ResourceTagMappingList, page.PaginationToken];
    });
    return all.flatMap(({ ResourceARN: id = '', Tags }) => {
      const kind = kindsByArn.find(([, pattern]) => pattern.test(id))?.[2];
      return kind ? [{ kind, id, tags: fromTagList(Tags) }] : [];
    });
  },
};

export const listings: Listing[] = [...ec2Listings, groups, others];
