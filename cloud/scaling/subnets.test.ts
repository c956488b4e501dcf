import { expect, test } from 'vitest';
import type { SubnetSpec } from '../../api/network.ts';
import type { Aws } from '../account/aws.ts';
import { cniSubnetTag } from '../network/scope.ts';
import { type Placement, poolSubnets } from './subnets.ts';

const subnets: SubnetSpec[] = [
  { id: 'private-a', availabilityZone: 'a' },
  { id: 'private-b', availabilityZone: 'b' },
  { id: 'public-a', availabilityZone: 'a', isPublic: true },
  { id: 'pods-a', availabilityZone: 'a', tags: { [cniSubnetTag]: 'secondary' } },
  { id: 'edge', availabilityZone: 'a-1', zoneType: 'local-zone' },
];

test.each<[Partial<Placement>, string[]]>([
  [{}, ['private-a', 'private-b']],
  [{ zones: ['a'] }, ['private-a']],
  [{ subnetType: 'public' }, ['public-a']],
  [{ zones: ['a'], subnetType: 'all' }, ['pods-a', 'private-a', 'public-a']],
  [{ zones: ['a'], capaDefaults: true }, ['pods-a', 'private-a', 'public-a']],
  [{ subnetType: 'public', capaDefaults: true }, ['private-a', 'private-b']],
  [{ zones: ['b'], subnets: [{ id: 'edge' }, { id: 'edge' }] }, ['edge']],
])('%j launches in %j', async (placement, ids) => {
  expect(await poolSubnets({} as Aws, { capaDefaults: false, cluster: { subnets }, ...placement })).toEqual(ids);
});
