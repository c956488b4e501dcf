import * as sdk from '@aws-sdk/client-ec2';
import type { MetadataBearer } from '@smithy/types';
import type { Command } from '../account/caller.ts';
import { describeAll } from '../account/ec2-lookup.ts';
import { unless } from '../account/errors.ts';
import { allPages } from '../account/lookup.ts';
import { ec2 } from '../account/services.ts';
import { apiCall, destroy, type Change } from '../engine/change.ts';
import { release } from '../instances/host.ts';
import { terminate } from '../instances/instance.ts';
import { describeInstances, isEnding } from '../instances/lookups.ts';
import { releaseAddress } from '../network/addresses.ts';
import { deleteGateway } from '../network/internet-gateway.ts';
import { deleteTable } from '../network/route-tables.ts';
import { deleteEndpoint } from '../network/s3-endpoint.ts';
import { routesToInternet } from '../network/subnet-facts.ts';
import { deleteVpc } from '../network/vpc.ts';
import { deleteGroup } from '../security-groups/groups.ts';
import { revokeReferences } from '../security-groups/rules.ts';
import { fromTagList, type TagList, tagValue, toTagList } from '../tags.ts';
import { holdersOfSubnet } from '../teardown/holders.ts';
import type { Item, Listing } from './item.ts';

interface Described {
  Tags?: TagList;
  VpcId?: string;
  State?: string;
}

function itemOf(id = '', { Tags, VpcId, State }: Described, removal: Change, more: Partial<Item> = {}): Item[] {
  if (/^(deleted|released|terminated)/i.test(State ?? '')) return [];
  return [
    {
      id,
      tags: fromTagList(Tags),
      vpcId: VpcId,
      isEnding: /^deleting/i.test(State ?? ''),
      setTags: (aws, tags) => aws.send(ec2, new sdk.CreateTagsCommand({ Resources: [id], Tags: toTagList(tags) })),
      removal: () => [removal],
      ...more,
    },
  ];
}

function deletion<Input extends object, Output extends MetadataBearer>(
  id: string | undefined,
  command: Command<Input, Output>,
): Change {
  return destroy(id ?? '', apiCall(ec2, command));
}

/** Unfiltered, since a resource may have lost its tags. */
function listing<Input extends object, Output extends MetadataBearer>(
  kind: string,
  command: (NextToken: string | undefined) => Command<Input, Output>,
  itemsOf: (page: Output) => Item[] | undefined,
): Listing {
  return {
    kind,
    list: (aws) =>
      allPages(async (token) => {
        const page: Output & { NextToken?: string } = await aws.send(ec2, command(token));
        return [itemsOf(page), page.NextToken];
      }),
  };
}

const MaxResults = 100;

export const instances: Listing = {
  kind: 'instance',
  async list(aws) {
    const Values = ['pending', 'running', 'stopping', 'stopped', 'shutting-down'];
    const all = await describeAll(aws, describeInstances, [{ Name: 'instance-state-name', Values }]);
    return all.flatMap((each) =>
      itemOf(each.id, { Tags: each.Tags, VpcId: each.vpcId }, terminate(each), {
        isEnding: isEnding(each),
        isPart: tagValue(each.Tags, 'aws:autoscaling:groupName') !== undefined,
      }),
    );
  },
};

export const volumes = listing(
  'volume',
  (NextToken) => new sdk.DescribeVolumesCommand({ NextToken, MaxResults: 500 }),
  (page) =>
    page.Volumes?.flatMap(({ VolumeId, ...each }) =>
      itemOf(VolumeId, each, deletion(VolumeId, new sdk.DeleteVolumeCommand({ VolumeId })), {
        isPart: each.State !== 'available',
      }),
    ),
);

export const interfaces = listing(
  'network-interface',
  (NextToken) => new sdk.DescribeNetworkInterfacesCommand({ NextToken, MaxResults: 1000 }),
  (page) =>
    page.NetworkInterfaces?.flatMap(({ NetworkInterfaceId: id, TagSet: Tags, VpcId, Status }) =>
      itemOf(id, { Tags, VpcId }, deletion(id, new sdk.DeleteNetworkInterfaceCommand({ NetworkInterfaceId: id })), {
        isPart: Status !== 'available',
      }),
    ),
);

export const hosts = listing(
  'host',
  (NextToken) => new sdk.DescribeHostsCommand({ NextToken, MaxResults }),
  (page) => page.Hosts?.flatMap((each) => itemOf(each.HostId, each, release(each.HostId ?? ''))),
);

export const launchTemplates = listing(
  'launch-template',
  (NextToken) => new sdk.DescribeLaunchTemplatesCommand({ NextToken, MaxResults }),
  (page) =>
    page.LaunchTemplates?.flatMap(({ LaunchTemplateId: id, LaunchTemplateName: name, Tags }) =>
      itemOf(id, { Tags }, deletion(id, new sdk.DeleteLaunchTemplateCommand({ LaunchTemplateId: id })), { name }),
    ),
);

export const natGateways = listing(
  'nat-gateway',
  (NextToken) => new sdk.DescribeNatGatewaysCommand({ NextToken, MaxResults }),
  (page) =>
    page.NatGateways?.filter(({ State }) => State !== 'failed').flatMap(({ NatGatewayId, ...each }) =>
      itemOf(NatGatewayId, each, deletion(NatGatewayId, new sdk.DeleteNatGatewayCommand({ NatGatewayId })), {
        addressIds: each.NatGatewayAddresses?.flatMap(({ AllocationId }) => AllocationId ?? []),
      }),
    ),
);

export const addresses = listing(
  'elastic-ip',
  () => new sdk.DescribeAddressesCommand({}),
  (page) => page.Addresses?.flatMap((each) => itemOf(each.AllocationId, each, releaseAddress(each))),
);

export const endpoints = listing(
  'vpc-endpoint',
  (NextToken) => new sdk.DescribeVpcEndpointsCommand({ NextToken, MaxResults }),
  (page) => page.VpcEndpoints?.flatMap((each) => itemOf(each.VpcEndpointId, each, deleteEndpoint(each))),
);

export const securityGroups = listing(
  'security-group',
  (NextToken) => new sdk.DescribeSecurityGroupsCommand({ NextToken, MaxResults: 1000 }),
  (page) =>
    page.SecurityGroups?.flatMap((each) =>
      itemOf(each.GroupId, each, deleteGroup(each), {
        name: each.GroupName,
        isPart: each.GroupName === 'default',
        unlinking: revokeReferences(each),
      }),
    ),
);

export const routeTables = listing(
  'route-table',
  (NextToken) => new sdk.DescribeRouteTablesCommand({ NextToken, MaxResults }),
  (page) =>
    page.RouteTables?.flatMap((each) =>
      itemOf(each.RouteTableId, each, deleteTable(each), {
        isPart: each.Associations?.some(({ Main }) => Main),
        routing: {
          subnetIds: each.Associations?.flatMap(({ SubnetId }) => SubnetId ?? []) ?? [],
          isPublic: routesToInternet(each),
        },
      }),
    ),
);

export const subnets = listing(
  'subnet',
  (NextToken) => new sdk.DescribeSubnetsCommand({ NextToken, MaxResults: 1000 }),
  (page) =>
    page.Subnets?.flatMap(({ SubnetId, ...each }) =>
      itemOf(SubnetId, each, {
        ...deletion(SubnetId, new sdk.DeleteSubnetCommand({ SubnetId })),
        holders: holdersOfSubnet(each.VpcId, SubnetId),
      }),
    ),
);

export const internetGateways = listing(
  'internet-gateway',
  (NextToken) => new sdk.DescribeInternetGatewaysCommand({ NextToken, MaxResults }),
  (page) =>
    page.InternetGateways?.flatMap((each) =>
      itemOf(each.InternetGatewayId, each, deleteGateway(each), { vpcId: each.Attachments?.[0]?.VpcId }),
    ),
);

export const egressOnlyGateways = listing(
  'egress-only-internet-gateway',
  (NextToken) => new sdk.DescribeEgressOnlyInternetGatewaysCommand({ NextToken, MaxResults }),
  (page) =>
    page.EgressOnlyInternetGateways?.flatMap(({ EgressOnlyInternetGatewayId: id, Tags, Attachments }) => {
      const command = new sdk.DeleteEgressOnlyInternetGatewayCommand({ EgressOnlyInternetGatewayId: id });
      return itemOf(id, { Tags, VpcId: Attachments?.[0]?.VpcId }, deletion(id, command));
    }),
);

const allCarrierGateways = listing(
  'carrier-gateway',
  (NextToken) => new sdk.DescribeCarrierGatewaysCommand({ NextToken, MaxResults }),
  (page) =>
    page.CarrierGateways?.flatMap(({ CarrierGatewayId: id, ...each }) =>
      itemOf(id, each, deletion(id, new sdk.DeleteCarrierGatewayCommand({ CarrierGatewayId: id }))),
    ),
);

/** Regions without Wavelength refuse the call. */
export const carrierGateways: Listing = {
  ...allCarrierGateways,
  list: async (aws) => (await unless(allCarrierGateways.list(aws), 'invalid')) ?? [],
};

export const vpcs = listing(
  'vpc',
  (NextToken) => new sdk.DescribeVpcsCommand({ NextToken, MaxResults: 1000 }),
  (page) => page.Vpcs?.flatMap((each) => itemOf(each.VpcId, each, deleteVpc(each))),
);
