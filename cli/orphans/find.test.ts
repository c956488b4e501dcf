import { expect, test } from 'vitest';
import { attribute } from '../../cloud/inventory/attribution.ts';
import { ownerIdTag } from '../../cloud/ownership/binding.ts';
import { clusterTag, roleTag } from '../../cloud/tags.ts';
import { findOrphans } from './find.ts';

const owner = (kind, name, ownerId, spec = {}) => ({
  ...{ type: { kind }, object: { metadata: { name }, spec }, ownerId },
  ...{ namespace: 'ns', address: `ns/${kind}/${name}`, parent: `ns/${name}` },
  cluster: kind === 'AWSCluster' ? name : 'live',
});
const owners = [
  owner('AWSCluster', 'live', 'known'),
  owner('AWSCluster', 'far', undefined, { region: 'us-east-2' }),
  owner('AWSCluster', 'rebuilt'),
  owner('AWSCluster', 'borrower', undefined, { network: { vpc: { id: 'vpc-lent' } } }),
  owner('AWSMachine', 'launching'),
  owner('AWSMachine', 'running', undefined, { providerID: 'aws:///a/i-1' }),
  owner('AWSMachinePool', 'pool'),
];
const of = (name, owner?) => ({ [clusterTag(name)]: 'owned', [roleTag]: 'x', ...(owner && { [ownerIdTag]: owner }) });

function judge(kind, id, tags) {
  const resources = [
    { kind: 'vpc', id: 'vpc-live', tags: of('live', 'known@ns/AWSCluster/live') },
    { kind, id, tags },
  ].map((each) => ({ ...each, account: '1', region: 'eu-west-1' }));
  return findOrphans(attribute(resources), owners)[0];
}

test.each([
  ['vpc', 'vpc-1', of('gone', 'known'), undefined],
  ['iam-role', 'r', { [ownerIdTag]: 'known-awsfargateprofiles@ns/AWSCluster/live' }, undefined],
  ['vpc', 'vpc-1', of('live'), undefined],
  ['vpc', 'vpc-1', of('gone'), 'there is no cluster gone'],
  ['vpc', 'vpc-1', of('far'), 'there is no cluster far'],
  ['vpc', 'vpc-1', of('live', 'other'), expect.stringContaining('another cluster named live')],
  ['vpc', 'vpc-1', of('live', 'other@ns/AWSCluster/live'), 'the object at its address has another owner id'],
  ['vpc', 'vpc-1', of('live', 'other@b/AWSCluster/live'), 'there is no object at its address'],
  ['subnet', 'subnet-1', { 'kubernetes.io/cluster/gone': 'owned' }, undefined],
  ['bucket', 'b', { ...of('gone', 'other@b/AWSCluster/gone'), 'capstan:used-by/known': 'live' }, undefined],
  ['bucket', 'b', { [roleTag]: 'node', 'capstan:used-by/other': 'gone' }, 'no object has its owner id'],
  ['instance', 'i-1', { ...of('live'), MachineName: 'ns/running' }, undefined],
  ['instance', 'i-2', { ...of('live'), MachineName: 'ns/running' }, 'Machine ns/running has another instance'],
  ['instance', 'i-2', { ...of('live'), MachineName: 'ns/launching' }, undefined],
  ['instance', 'i-2', { ...of('live'), MachineName: 'ns/lost' }, 'there is no Machine ns/lost'],
  ['instance', 'i-2', of('live', '@ns'), undefined],
  ['instance', 'i-2', of('live', '@b'), 'no machine in namespace b waits for an instance'],
  ['auto-scaling-group', 'pool', of('live'), undefined],
  ['auto-scaling-group', 'lost', of('live'), 'there is no AWSMachinePool lost'],
])('%s %s with %j', (kind, id, tags, reason) => {
  const { reason: found, kept } = judge(kind, id, tags) ?? {};
  expect([found, kept]).toEqual([reason, undefined]);
});

test.each([
  ['an object elsewhere has its id', 'vpc-1', of('live', 'known@b/AWSCluster/live'), 'live'],
  ['an object without resources is at its address', 'vpc-1', of('rebuilt', 'old@ns/AWSCluster/rebuilt'), 'rebuilt'],
  ['its Cluster has an object of another name', 'vpc-1', of('rebuilt', 'old@ns/AWSCluster/rebuilt-x'), 'rebuilt'],
  ['it is in format 1, and a namesake has no resources', 'vpc-1', of('rebuilt', 'old'), 'rebuilt'],
  ['another cluster borrows it', 'vpc-lent', of('gone', 'old@b/AWSCluster/gone'), 'borrower'],
])('an orphan is kept if %s', (_, id, tags, heir) => {
  expect(judge('vpc', id, tags).kept).toContain(`ns/AWSCluster/${heir} `);
});

test.each([
  ['in a VPC of the user', {}, of('gone'), true],
  ["in another cluster's VPC", of('live', 'known'), of('gone'), true],
  ["in the cluster's own VPC", of('gone'), of('gone'), false],
  ['with an owner id', {}, of('gone', 'old'), false],
])("whether a gateway or interface with the cluster's tags stays, %s", (_, vpcTags, tags, stays) => {
  const resources = [
    { kind: 'vpc', id: 'vpc-1', tags: vpcTags },
    ...['internet-gateway', 'network-interface'].map((kind) => ({ kind, id: kind, tags })),
  ].map((each) => ({ ...each, vpcId: 'vpc-1', account: '1', region: 'eu-west-1' }));
  const orphans = findOrphans(attribute(resources), owners).filter(({ kind }) => kind !== 'vpc');
  expect(orphans.map(({ kept }) => !!kept)).toEqual([stays, stays]);
});
