import { describe, expect, it } from 'vitest';
import {
  adoptAnnotation,
  deletionPolicyAnnotation,
  journalAnnotation,
  ownerIdAnnotation,
} from '../../api/annotations.ts';
import { objectOf, refused, review } from '../../test/support/admission.ts';

const journal = (revision) => JSON.stringify({ version: 2, revision, entries: {} });
const managed = (text = journal(5)) => ({ annotations: { [ownerIdAnnotation]: 'id', [journalAnnotation]: text } });
const updated = (kind, before, after, metadata = managed()) =>
  review(objectOf(kind, after, metadata), review(objectOf(kind, before, managed())).object);

it.each([
  ['an older one', journal(4), journal(5)],
  ['one of the first format', '{"cluster":"a"}', journal(5)],
  ['a damaged one', '{"cut', journal(5)],
  ['a newer one', journal(6), journal(6)],
])('a journal that is overwritten with %s', (_, sent, stored) => {
  expect(updated('AWSCluster', {}, {}, managed(sent)).object.metadata.annotations[journalAnnotation]).toBe(stored);
});

it('a damaged journal can be removed', () => {
  const [before, after] = [managed('{"cut'), { annotations: { [ownerIdAnnotation]: 'id' } }];
  const { metadata } = review(objectOf('AWSCluster', {}, after), objectOf('AWSCluster', {}, before)).object;
  expect(metadata.annotations).toEqual(after.annotations);
});

describe('of the network', () => {
  const given = { id: 'a', cidrBlock: '10.0.0.0/24', isPublic: true };
  const found = { ...given, resourceID: 'subnet-1', routeTableId: 'rtb-1' };
  const ipv6 = { cidrBlock: '2001:db8::/56', poolId: 'Amazon', egressOnlyInternetGatewayId: 'eigw-1' };
  const built = {
    controlPlaneEndpoint: { host: 'api.example.com', port: 6443 },
    network: {
      vpc: { id: 'vpc-1', ipv6 },
      subnets: [
        { ...found, tags: { a: 'b' } },
        { id: 'b', resourceID: 'subnet-2' },
      ],
    },
  };

  it('the ids stay, while entries, tags and IPv6 can go', () => {
    const { object, errors } = updated('AWSCluster', built, { network: { subnets: [given] } });
    expect(errors).toEqual([]);
    expect(object.spec.network.subnets).toEqual([found]);
    expect(object.spec.network.vpc).not.toHaveProperty('ipv6');
  });

  it('what a Go program empties stays too', () => {
    const empty = { controlPlaneEndpoint: { host: '', port: 0 }, network: { vpc: { id: '', ipv6: {} }, subnets: [] } };
    expect(updated('AWSCluster', built, empty).object.spec).toMatchObject(built);
  });

  it('a list that is applied client-side is stored as it is sent', () => {
    const spec = { network: { subnets: [given] } };
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ spec }) };
    expect(updated('AWSCluster', built, spec, { annotations }).object.spec.network.subnets).toEqual([given]);
  });

  it('a block can go while there is no VPC, and a mistyped id while nothing was made', () => {
    const block = { network: { vpc: { cidrBlock: '10.1.0.0/16' } } };
    expect(updated('AWSCluster', block, {}).object.spec.network.vpc).not.toHaveProperty('cidrBlock');
    const mistyped = objectOf('AWSManagedControlPlane', { network: { vpc: { id: 'vpc-typo' } } });
    expect(review(objectOf('AWSManagedControlPlane', {}), mistyped).object.spec.network.vpc).not.toHaveProperty('id');
  });
});

it('a machine keeps the name of its stored bootstrap data', () => {
  const cloudInit = { secretPrefix: 'aws.cluster.x-k8s.io/a', secretCount: 2 };
  const { object, allowed } = updated('AWSMachine', { cloudInit }, {});
  expect([allowed, object.spec.cloudInit]).toEqual([true, expect.objectContaining(cloudInit)]);
});

describe.each([
  'AWSCluster',
  'AWSManagedControlPlane',
  'AWSMachine',
  'AWSMachinePool',
  'AWSManagedMachinePool',
  'AWSFargateProfile',
])('an %s', (kind) => {
  it.each([
    [adoptAnnotation, 'true', 'yes'],
    [deletionPolicyAnnotation, 'retain', 'Retain'],
  ])('may have %s: %s, but not %s', (key, right, wrong) => {
    const path = `metadata.annotations[${key}]`;
    expect(refused(kind, {}, { annotations: { [key]: right } })).not.toContain(path);
    expect(refused(kind, {}, { annotations: { [key]: wrong } })).toContain(path);
  });

  it("may not set one of Capstan's tags", () => {
    expect(refused(kind, { additionalTags: { 'capstan:owner-id': 'a' } })).toContain(
      'additionalTags[capstan:owner-id]',
    );
  });
});

it.each(['a', 'subnet-1'])("the subnet %s may not set one of Capstan's tags", (id) => {
  const network = { vpc: { id: 'vpc-1' }, subnets: [{ id, tags: { 'capstan:slot': 'a' } }] };
  expect(refused('AWSCluster', { network })).toEqual(['network.subnets[0].tags[capstan:slot]']);
});
