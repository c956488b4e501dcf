import type { _InstanceType, RequestLaunchTemplateData, RunInstancesRequest, VolumeType } from '@aws-sdk/client-ec2';
import type { InstanceMetadataOptions, LaunchSpec, Volume } from '../../api/instance.ts';
import { Problem } from '../engine/resource.ts';
import type { Image } from './images.ts';

type Shared =
  | 'ImageId'
  | 'InstanceType'
  | 'KeyName'
  | 'IamInstanceProfile'
  | 'BlockDeviceMappings'
  | 'MetadataOptions'
  | 'InstanceMarketOptions'
  | 'CapacityReservationSpecification'
  | 'PrivateDnsNameOptions';

/** The fields that RunInstances and a launch template have in common. */
type InstanceDescription = { [Field in Shared]?: RunInstancesRequest[Field] & RequestLaunchTemplateData[Field] };

interface LaunchContext {
  image: Image;
  /** Leaves to AWS what the spec does not say, as CAPA does. */
  capaDefaults: boolean;
}

const safeMetadataOptions: InstanceMetadataOptions = { httpTokens: 'required', httpPutResponseHopLimit: 2 };
const reservationPreferences = {
  Open: 'open',
  None: 'none',
  CapacityReservationsOnly: 'capacity-reservations-only',
} as const;

export function describeInstance(
  spec: LaunchSpec & { instanceType?: string },
  context: LaunchContext,
): InstanceDescription {
  const { privateDnsName, iamInstanceProfile: profile } = spec;
  const metadata = spec.instanceMetadataOptions ?? (context.capaDefaults ? undefined : safeMetadataOptions);
  const volumes = [...rootVolume(spec.rootVolume, context), ...(spec.nonRootVolumes ?? [])].map(blockDevice);
  return {
    ImageId: context.image.id,
    InstanceType: (spec.instanceType || undefined) as _InstanceType | undefined,
    KeyName: spec.sshKeyName || undefined,
    IamInstanceProfile: profile ? { [profile.startsWith('arn:') ? 'Arn' : 'Name']: profile } : undefined,
    BlockDeviceMappings: volumes.length > 0 ? volumes : undefined,
    MetadataOptions: metadata && metadataOptions(metadata),
    InstanceMarketOptions: marketOptions(spec),
    CapacityReservationSpecification: reservation(spec),
    PrivateDnsNameOptions: privateDnsName && {
      HostnameType: privateDnsName.hostnameType,
      EnableResourceNameDnsARecord: privateDnsName.enableResourceNameDnsARecord,
      EnableResourceNameDnsAAAARecord: privateDnsName.enableResourceNameDnsAAAARecord,
    },
  };
}

export function metadataOptions(options: InstanceMetadataOptions): NonNullable<InstanceDescription['MetadataOptions']> {
  return {
    HttpEndpoint: options.httpEndpoint ?? 'enabled',
    HttpProtocolIpv6: options.httpProtocolIpv6,
    HttpPutResponseHopLimit: options.httpPutResponseHopLimit,
    HttpTokens: options.httpTokens,
    InstanceMetadataTags: options.instanceMetadataTags,
  };
}

function rootVolume(
  volume: Volume | undefined,
  { image: { id, root }, capaDefaults }: LaunchContext,
): Partial<Volume>[] {
  if (!volume) {
    if (capaDefaults || !root) return [];
    // An image that asks for provisioned IOPS keeps them.
    return [{ deviceName: root.deviceName, type: root.type?.startsWith('io') ? undefined : 'gp3', encrypted: true }];
  }
  if (!root) throw new Problem(`the image ${id} does not boot from an EBS volume; remove rootVolume`);
  if (volume.size < root.size) {
    throw new Problem(`rootVolume.size is ${volume.size} GiB, but the image ${id} needs at least ${root.size}`);
  }
  return [{ ...volume, deviceName: root.deviceName }];
}

function blockDevice(volume: Partial<Volume>): NonNullable<InstanceDescription['BlockDeviceMappings']>[number] {
  return {
    DeviceName: volume.deviceName,
    Ebs: {
      DeleteOnTermination: true,
      VolumeSize: volume.size,
      VolumeType: (volume.type || undefined) as VolumeType | undefined,
      Iops: volume.iops || undefined,
      Throughput: volume.throughput || undefined,
      Encrypted: volume.encryptionKey ? true : volume.encrypted,
      KmsKeyId: volume.encryptionKey || undefined,
    },
  };
}

export function usesSpot({ marketType, spotMarketOptions }: LaunchSpec): boolean {
  return marketType ? marketType === 'Spot' : spotMarketOptions !== undefined;
}

function marketOptions(spec: LaunchSpec): InstanceDescription['InstanceMarketOptions'] {
  if (spec.marketType === 'CapacityBlock') return { MarketType: 'capacity-block' };
  if (!usesSpot(spec)) return undefined;
  // A persistent request would start a second instance for the same machine.
  return {
    MarketType: 'spot',
    SpotOptions: {
      SpotInstanceType: 'one-time',
      InstanceInterruptionBehavior: 'terminate',
      MaxPrice: spec.spotMarketOptions?.maxPrice || undefined,
    },
  };
}

function reservation(spec: LaunchSpec): InstanceDescription['CapacityReservationSpecification'] {
  const { capacityReservationId: id, capacityReservationPreference: preference } = spec;
  if (!id && !preference) return undefined;
  return {
    CapacityReservationPreference: preference ? reservationPreferences[preference] : undefined,
    CapacityReservationTarget: id ? { CapacityReservationId: id } : undefined,
  };
}
