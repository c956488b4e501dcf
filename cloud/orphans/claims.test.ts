import { expect, test } from 'vitest';
import { ownerIdTag } from '../ownership/binding.ts';
import { clusterTag } from '../tags.ts';
import { whyUnclaimed } from './claims.ts';

const claims = {
  ownerIds: new Set(['known']),
  clusterNames: new Set(['live']),
  resourceIds: new Set(['i-named']),
  machines: new Map([
    ['ns/launching', false],
    ['ns/running', true],
  ]),
  groupNames: new Set(['pool']),
};
const [live, gone] = ['live', 'gone'].map((name) => ({ [clusterTag(name)]: 'owned' }));

test.each([
  ['vpc', 'vpc-1', { ...gone, [ownerIdTag]: 'known' }, undefined],
  ['vpc', 'vpc-1', live, undefined],
  ['vpc', 'vpc-1', gone, 'there is no cluster gone'],
  ['vpc', 'vpc-1', { ...live, [ownerIdTag]: 'other' }, expect.stringContaining('another cluster named live')],
  ['subnet', 'subnet-1', { 'kubernetes.io/cluster/gone': 'shared' }, undefined],
  ['bucket', 'b', { 'capstan:used-by/known': 'live' }, undefined],
  ['bucket', 'b', { 'capstan:used-by/other': 'gone' }, 'no object has its owner id'],
  ['instance', 'i-named', { ...live, MachineName: 'ns/running' }, undefined],
  ['instance', 'i-twin', { ...live, MachineName: 'ns/running' }, 'Machine ns/running has another instance'],
  ['instance', 'i-new', { ...live, MachineName: 'ns/launching' }, undefined],
  ['instance', 'i-lost', { ...live, MachineName: 'ns/lost' }, 'there is no Machine ns/lost'],
  ['auto-scaling-group', 'pool', live, undefined],
  ['auto-scaling-group', 'lost', live, 'there is no AWSMachinePool lost'],
])('%s %s with %j', (kind, id, tags, reason) => {
  expect(whyUnclaimed({ kind, id, tags }, claims)).toEqual(reason);
});
