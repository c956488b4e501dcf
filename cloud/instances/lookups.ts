import { DescribeInstancesCommand, type Instance as Ec2Instance } from '@aws-sdk/client-ec2';
import {
  byFilter,
  byTagKey,
  describeAll,
  ec2Describe,
  literalFilterValue,
  maxFilterValues,
} from '../account/ec2-lookup.ts';
import { required } from '../account/errors.ts';
import { type Calls, listLookup, type Lookup } from '../account/lookup.ts';
import { chunks } from '../lists.ts';
import { ownerIdTag } from '../ownership/binding.ts';
import { bindingIn } from '../ownership/owner.ts';
import { clusterTag, machineNameTag, type TagList, tagValue } from '../tags.ts';

export interface NetworkInterface {
  id: string;
  deviceIndex: number;
  groupIds: string[];
  privateDnsName?: string;
  privateIp?: string;
  publicDnsName?: string;
  publicIp?: string;
  ipv6Addresses: string[];
}

/** What we use of an instance. The rest would cost memory, and wake its machine whenever a pod gets an address. */
export interface Instance {
  id: string;
  state: string;
  /** Why it stopped or ended. */
  stateReason?: string;
  zone: string;
  type?: string;
  imageId?: string;
  vpcId?: string;
  subnetId?: string;
  hostId?: string;
  spot: boolean;
  launchedAt: number;
  launchIndex: number;
  Tags: TagList;
  /** In device order. */
  interfaces: NetworkInterface[];
  /** The volumes that end with the instance; those of a CSI driver do not. */
  ownVolumeIds: string[];
  metadataOptions: Ec2Instance['MetadataOptions'];
  privateDnsOptions: Ec2Instance['PrivateDnsNameOptions'];
}

export function toInstance(raw: Ec2Instance): Instance {
  const interfaces = (raw.NetworkInterfaces ?? []).map((each) => ({
    id: required(each.NetworkInterfaceId, 'interface id'),
    deviceIndex: each.Attachment?.DeviceIndex ?? 0,
    groupIds: (each.Groups ?? []).flatMap(({ GroupId }) => GroupId ?? []).sort(),
    privateDnsName: each.PrivateDnsName,
    privateIp: each.PrivateIpAddress,
    publicDnsName: each.Association?.PublicDnsName,
    publicIp: each.Association?.PublicIp,
    ipv6Addresses: (each.Ipv6Addresses ?? []).flatMap(({ Ipv6Address }) => Ipv6Address ?? []),
  }));
  const ownVolumes = (raw.BlockDeviceMappings ?? []).filter(({ Ebs }) => Ebs?.DeleteOnTermination);
  return {
    id: required(raw.InstanceId, 'instance id'),
    state: required(raw.State?.Name, 'instance state'),
    stateReason: raw.StateReason?.Message || undefined,
    zone: required(raw.Placement?.AvailabilityZone, "instance's zone"),
    type: raw.InstanceType,
    imageId: raw.ImageId,
    vpcId: raw.VpcId,
    subnetId: raw.SubnetId,
    hostId: raw.Placement?.HostId,
    spot: raw.InstanceLifecycle === 'spot',
    launchedAt: raw.LaunchTime?.getTime() ?? 0,
    launchIndex: raw.AmiLaunchIndex ?? 0,
    Tags: (raw.Tags ?? []).toSorted((a, b) => ((a.Key ?? '') < (b.Key ?? '') ? -1 : 1)),
    interfaces: interfaces.sort((a, b) => a.deviceIndex - b.deviceIndex),
    ownVolumeIds: ownVolumes.flatMap(({ Ebs }) => Ebs?.VolumeId ?? []).sort(),
    metadataOptions: raw.MetadataOptions,
    privateDnsOptions: raw.PrivateDnsNameOptions,
  };
}

export const describeInstances = ec2Describe({
  command: (Filters, NextToken) => new DescribeInstancesCommand({ Filters, NextToken, MaxResults: 1000 }),
  itemsOf: (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances.map(toInstance)),
  idOf: (instance) => instance.id,
});

const notRunning = {
  Name: 'instance-state-name',
  Values: ['pending', 'stopping', 'stopped', 'shutting-down', 'terminated'],
};

function clusterTagOf({ Tags }: Instance): string | undefined {
  return Tags.find(({ Key }) => Key?.startsWith(clusterTag('')))?.Key;
}

/** The answers whose state may have changed. It lists only instances that are not running, which are few in any fleet. */
async function screenStates(aws: Calls, answers: Instance[][]): Promise<Instance[][]> {
  const clusters = new Set(answers.flat().flatMap((instance) => clusterTagOf(instance) ?? []));
  const replies = chunks([...clusters].map(literalFilterValue), maxFilterValues).map((Values) =>
    describeAll(aws, describeInstances, [{ Name: 'tag-key', Values }, notRunning]),
  );
  const states = new Map((await Promise.all(replies)).flat().map(({ id, state }) => [id, state]));
  const isUnchanged = (instance: Instance): boolean =>
    clusterTagOf(instance) !== undefined && instance.state === (states.get(instance.id) ?? 'running');
  return answers.filter((answer) => answer.length === 0 || !answer.every(isUnchanged));
}

function instancesBy(filter: string, keyOf: (instance: Instance) => string | undefined): Lookup<Instance[]> {
  return { ...byFilter(describeInstances, filter, (instance) => [keyOf(instance)], 'fast'), screen: screenStates };
}

export const instancesById = instancesBy('instance-id', ({ id }) => id);

/** Keyed by the tag's value. Keep the result in a constant, since only users of the same lookup share calls. */
export function instancesByTag(key: string): Lookup<Instance[]> {
  return instancesBy(`tag:${key}`, ({ Tags }) => tagValue(Tags, key));
}

export const instancesByMachine = instancesByTag(machineNameTag);

/** `pattern` puts wildcards around a key, to match the owner tags that hold it. */
function instancesByBinding(part: 'id' | 'address', pattern: (key: string) => string): Lookup<Instance[]> {
  const lookup = listLookup({
    maxKeys: maxFilterValues,
    refresh: 'fast',
    list: (aws, keys) =>
      describeAll(aws, describeInstances, [
        { Name: `tag:${ownerIdTag}`, Values: keys.map(literalFilterValue).map(pattern) },
      ]),
    keysOf: ({ Tags }) => [bindingIn(Tags)?.[part]],
    idOf: ({ id }) => id,
  });
  return { ...lookup, screen: screenStates };
}

export const instancesByOwnerId = instancesByBinding('id', (id) => `${id}*`);
export const instancesByAddress = instancesByBinding('address', (address) => `*@${address}`);

/** The Auto Scaling group that has the instance. AWS sets this tag, and nobody else can. */
export function groupNameOf({ Tags }: Pick<Instance, 'Tags'>): string | undefined {
  return tagValue(Tags, 'aws:autoscaling:groupName');
}

export function isEnding({ state }: Instance): boolean {
  return state === 'shutting-down' || state === 'terminated';
}

export function describeState({ id, state, stateReason }: Instance): string {
  return `${id} is ${state}${stateReason ? ` (${stateReason})` : ''}`;
}

export function providerIdOf({ zone, id }: Pick<Instance, 'zone' | 'id'>): string {
  return `aws:///${zone}/${id}`;
}

/** Reads `aws:///<zone>/<id>`, and the older forms without a zone. */
export function parseProviderId(providerId: string): { id: string; zone?: string } | undefined {
  const [id = '', zone] = providerId.slice('aws://'.length).split('/').reverse();
  return providerId.startsWith('aws://') && /^i-[0-9a-f]+$/.test(id) ? { id, zone: zone || undefined } : undefined;
}

export const instancesByName = instancesByTag('Name');
export const instancesByTagKey = byTagKey(describeInstances);
