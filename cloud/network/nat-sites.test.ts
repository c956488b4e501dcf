import { expect, test } from 'vitest';
import { natSubnets } from './nat-sites.ts';

const subnets = ['a', 'b', 'c'].flatMap((availabilityZone) =>
  [true, false].map((isPublic) => ({
    ...{ availabilityZone, isPublic, cidrBlock: '10.0.0.0/24' },
    resourceID: `${isPublic ? 'public' : 'private'}-${availabilityZone}`,
  })),
);
const gateway = (zone, State = 'available') => ({ SubnetId: `public-${zone}`, State });

test.each([
  ['is made in the first zone', [], 'public-a'],
  ['stays where it is when an earlier zone is added', [gateway('b')], 'public-b'],
  ['is the first of several', [gateway('c'), gateway('b')], 'public-b'],
  ['is never one that is going', [gateway('a', 'deleting'), gateway('c')], 'public-c'],
])('a single gateway %s', (_, gateways, site) => {
  expect(natSubnets(subnets, { mode: 'Single' }, gateways).map(({ resourceID }) => resourceID)).toEqual([site]);
});
