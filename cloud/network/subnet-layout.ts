import { createHash } from 'node:crypto';
import type { AvailabilityZone } from '@aws-sdk/client-ec2';
import type { SubnetSpec } from '../../api/network.ts';
import { Problem } from '../engine/resource.ts';
import { canonicalBlock, splitBlock, subBlock } from './cidr.ts';
import { cniSubnetTag, isForPods, type NetworkScope, type Vpc } from './scope.ts';

type LayoutScope = Pick<NetworkScope, 'owner' | 'spec' | 'cniCidrBlock'>;
type Blocks = Pick<Vpc, 'cidrBlock' | 'ipv6'>;

const defaultZoneLimit = 3;

/** The subnets that a managed VPC should have: the listed ones or the default layout, and the CNI's. */
export function wantedSubnets(scope: LayoutScope, vpc: Blocks, zones: AvailabilityZone[]): SubnetSpec[] {
  const listed = scope.spec.subnets ?? [];
  const subnets = listed.length > 0 ? listed : defaultSubnets(scope, vpc, chooseZones(scope, zones));
  return [...subnets, ...(subnets.some(isForPods) ? [] : cniSubnets(scope, subnets))];
}

function chooseZones({ owner, spec }: LayoutScope, zones: AvailabilityZone[]): string[] {
  const names = zones
    .filter(
      ({ State, OptInStatus }) =>
        State === 'available' && (OptInStatus ?? 'opt-in-not-required') === 'opt-in-not-required',
    )
    .flatMap(({ ZoneName }) => ZoneName ?? []);
  if (names.length === 0) throw new Problem('the region has no available zone');
  // Shuffled by the owner id, so that every pass and every restart draws the same zones.
  const rank = (name: string): string =>
    spec.vpc?.availabilityZoneSelection === 'Random'
      ? createHash('sha256')
          .update(owner.id + name)
          .digest('hex')
      : name;
  return names
    .sort((a, b) => (rank(a) < rank(b) ? -1 : 1))
    .slice(0, spec.vpc?.availabilityZoneUsageLimit ?? defaultZoneLimit);
}

function defaultSubnets({ owner, spec }: LayoutScope, vpc: Blocks, zones: string[]): SubnetSpec[] {
  const [shared = '', ...large] = splitBlock(vpc.cidrBlock, zones.length + 1);
  const small = splitBlock(shared, zones.length);
  const [publicBlocks, privateBlocks] = spec.vpc?.subnetSchema === 'PreferPublic' ? [large, small] : [small, large];
  return zones.flatMap((zone, index) =>
    [true, false].map((isPublic) => ({
      id: `${owner.clusterName}-subnet-${isPublic ? 'public' : 'private'}-${zone}`,
      availabilityZone: zone,
      isPublic,
      cidrBlock: (isPublic ? publicBlocks : privateBlocks)[index],
      ...(vpc.ipv6 && {
        isIpv6: true,
        ipv6CidrBlock: subBlock(vpc.ipv6.cidrBlock, 64, 2 + index + (isPublic ? zones.length : 0)),
      }),
    })),
  );
}

function cniSubnets({ owner, spec, cniCidrBlock }: LayoutScope, subnets: SubnetSpec[]): SubnetSpec[] {
  if (!cniCidrBlock) return [];
  const limit = spec.vpc?.availabilityZoneUsageLimit ?? defaultZoneLimit;
  const blocks = splitBlock(cniCidrBlock, limit);
  const zones = [...new Set(subnets.flatMap(({ availabilityZone }) => availabilityZone ?? []))].sort().slice(0, limit);
  return zones.map((zone, index) => ({
    id: `${owner.clusterName}-subnet-secondary-${zone}`,
    availabilityZone: zone,
    isPublic: false,
    cidrBlock: blocks[index],
    tags: { [cniSubnetTag]: 'secondary' },
  }));
}

/**
 * Gives each IPv6 subnet that names no block the first free one. Only the spec decides, never what exists already:
 * an IPv6-only subnet is found by this block, so it must be the same before and after its creation.
 */
export function withIpv6Blocks(subnets: SubnetSpec[], vpc: Blocks): SubnetSpec[] {
  const { ipv6 } = vpc;
  if (!ipv6) return subnets;
  const taken = new Set(subnets.flatMap(({ ipv6CidrBlock }) => (ipv6CidrBlock ? [canonicalBlock(ipv6CidrBlock)] : [])));
  let index = 0;
  return subnets.map((subnet) => {
    if (!subnet.isIpv6 || subnet.ipv6CidrBlock) return subnet;
    do index++;
    while (taken.has(subBlock(ipv6.cidrBlock, 64, index)));
    return { ...subnet, ipv6CidrBlock: subBlock(ipv6.cidrBlock, 64, index) };
  });
}
