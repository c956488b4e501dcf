import type { LaunchSpec, Volume } from '../../api/instance.ts';
import type { Field } from '../admission/field.ts';
import { forbid, required, unique, within, type Range } from './values.ts';

interface VolumeType {
  gib: Range;
  iops?: Range;
  iopsRequired?: boolean;
  iopsPerGib?: number;
  throughput?: Range;
  /** MiB/s. */
  throughputPerIops?: number;
  dataOnly?: boolean;
}

// From the EC2 API reference for CreateVolume; the ratios are from the EBS user guide.
const volumeTypes = new Map<string, VolumeType>([
  ['gp2', { gib: [1, 16_384] }],
  [
    'gp3',
    { gib: [1, 65_536], iops: [3000, 80_000], iopsPerGib: 500, throughput: [125, 2000], throughputPerIops: 0.25 },
  ],
  ['gp3a', { gib: [1, 65_536], iops: [1000, 80_000], throughput: [125, 2000] }],
  ['io1', { gib: [4, 16_384], iops: [100, 64_000], iopsRequired: true, iopsPerGib: 50 }],
  ['io2', { gib: [4, 65_536], iops: [100, 256_000], iopsRequired: true, iopsPerGib: 1000 }],
  ['io2a', { gib: [4, 65_536], iops: [100, 256_000], iopsRequired: true }],
  ['st1', { gib: [125, 16_384], dataOnly: true }],
  ['sc1', { gib: [125, 16_384], dataOnly: true }],
  ['standard', { gib: [1, 1024] }],
]);
const baselineIops = 3000;

export function checkVolumes(spec: Field<Pick<LaunchSpec, 'rootVolume' | 'nonRootVolumes'>>): void {
  const root = spec.get('rootVolume');
  const others = spec.get('nonRootVolumes').items();
  for (const volume of [root, ...others]) checkVolume(volume);
  if (volumeTypes.get(root.value?.type ?? '')?.dataOnly) root.get('type').invalid('cannot boot an instance; use gp3');
  const devices = others.map((volume) => volume.get('deviceName'));
  for (const device of devices) required(device, 'name the device, such as /dev/sdb');
  // CAPA later overwrites the root's device name with the image's.
  const rootDevice = spec.context.fresh ? [root.get('deviceName')] : [];
  unique([...rootDevice, ...devices], (name) => name.replace(/^\/dev\//, ''));
}

function checkVolume(volume: Field<Volume>): void {
  const name = volume.value?.type ?? '';
  const type = volumeTypes.get(name);
  if (type) return checkLimits(volume, name, type);
  within(volume.get('size'), [1, 65_536], ' GiB');
  // AWS adds types, so an unknown one may be right.
  if (name) volume.get('type').warn(`is not one of the known types: ${[...volumeTypes.keys()].join(', ')}`);
  else forbid(volume.get('throughput'), 'needs type gp3; set the type, or remove it');
}

function checkLimits(volume: Field<Volume>, name: string, type: VolumeType): void {
  const [size, iops, throughput] = [volume.get('size'), volume.get('iops'), volume.get('throughput')];
  within(size, type.gib, ` GiB for type ${name}`);
  if (type.iopsRequired) required(iops, `type ${name} needs a number of IOPS`);
  if (!type.iops) forbid(iops, `type ${name} has no provisioned IOPS; use gp3 or io2, or remove it`);
  else if (iops.isSet) {
    const included = type.iopsRequired ? 0 : baselineIops;
    const bySize = Math.max(included, (size.value ?? 0) * (type.iopsPerGib ?? Infinity));
    within(iops, [type.iops[0], Math.min(type.iops[1], bySize)], ` for a ${name} volume of this size`);
  }
  if (!type.throughput) return forbid(throughput, `type ${name} has no provisioned throughput; use gp3, or remove it`);
  const byIops = Math.floor(Math.max(baselineIops, iops.value ?? 0) * (type.throughputPerIops ?? Infinity));
  within(throughput, [type.throughput[0], Math.min(type.throughput[1], byIops)], ` MiB/s for ${name} with these iops`);
}
