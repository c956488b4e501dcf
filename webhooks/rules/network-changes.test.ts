import { describe, expect, it } from 'vitest';
import { addZonesAnnotation } from '../../api/annotations.ts';
import { merge } from '../../sandbox/tree.ts';
import { objectOf, review } from '../../test/support/admission.ts';

const subnet = (role, zone, cidrBlock) => ({
  id: `demo-subnet-${role}-${zone}`,
  resourceID: `subnet-${role}${zone}`,
  availabilityZone: zone,
  cidrBlock,
});
const twoZones = [subnet('public', 'a', '10.0.0.0/19'), subnet('public', 'b', '10.0.32.0/19')];
const full = [subnet('public', 'a', '10.0.0.0/17'), subnet('private', 'a', '10.0.128.0/17')];
const listed = [{ ...twoZones[0], id: 'mine' }];
const vpc = (fields) => ({ network: { vpc: fields } });
const limit = (availabilityZoneUsageLimit, rest) => vpc({ availabilityZoneUsageLimit, ...rest });
const more = { secondaryCidrBlocks: [{ ipv4CidrBlock: '10.1.0.0/16' }] };
const limitPath = 'network.vpc.availabilityZoneUsageLimit';

function edit(kind, subnets, change, { stored = {}, annotations, networkStatus, fieldManager } = {}) {
  const network = { vpc: { id: 'vpc-1', cidrBlock: '10.0.0.0/16', availabilityZoneUsageLimit: 2 }, subnets };
  const before = merge({ network }, stored);
  const result = review(
    objectOf(kind, merge(before, change), { annotations }),
    { ...objectOf(kind, before, { annotations }), status: { networkStatus } },
    { fieldManager },
  );
  return { ...result, addsZones: result.object.metadata.annotations?.[addZonesAnnotation] };
}

describe.each(['AWSCluster', 'AWSManagedControlPlane'])('the network of a live %s', (kind) => {
  it.each([
    [twoZones, limit(1), limitPath],
    [full, limit(3), limitPath],
    [listed, limit(3), limitPath],
    [[], limit(3), limitPath],
    [twoZones, vpc({ cidrBlock: '10.5.0.0/16' }), 'network.vpc.cidrBlock'],
    [twoZones, vpc({ ipamPool: { id: 'ipam-pool-1' } }), 'network.vpc.ipamPool'],
    [twoZones, vpc({ subnetSchema: 'PreferPublic' }), 'network.vpc.subnetSchema'],
    [twoZones, vpc({ availabilityZoneSelection: 'Random' }), 'network.vpc.availabilityZoneSelection'],
    [listed, { network: { subnets: [{ ...listed[0], cidrBlock: '10.0.9.0/24' }] } }, 'network.subnets[0].cidrBlock'],
    [
      listed,
      { network: { subnets: [{ ...listed[0], availabilityZone: 'c' }] } },
      'network.subnets[0].availabilityZone',
    ],
  ])('refuses edit %#', (subnets, change, path) => {
    expect(edit(kind, subnets, change).errors).toEqual([path]);
  });

  describe('IPv6 on a subnet that exists', () => {
    const ipv6 = { ipv6CidrBlock: '2001:db8:0:1::/64', isIpv6: true };
    const paths = ['network.subnets[0].ipv6CidrBlock', 'network.subnets[0].isIpv6'];
    const { resourceID, ...asApplied } = listed[0];
    const adding = (stored, fields, options) =>
      edit(kind, [stored], { network: { subnets: [{ ...stored, ...fields }] } }, options);
    const inAws = (fields) => ({ networkStatus: { subnets: [{ ...listed[0], ...fields }] } });

    it('is refused, also where only status shows the subnet', () => {
      expect(adding(listed[0], ipv6).errors).toEqual(paths);
      expect(adding(listed[0], { isIpv6: true }).status.message).toContain('does not add IPv6 to a subnet that exists');
      expect(adding(asApplied, ipv6, inAws()).errors).toEqual(paths);
      expect(adding(asApplied, { ipv6CidrBlock: '2001:db8:0:2::/64' }, inAws(ipv6)).errors).toEqual([paths[0]]);
    });

    it('is admitted from the controller, or where the subnet has it in AWS', () => {
      expect(adding(listed[0], ipv6, { ...inAws(), fieldManager: 'capstan' }).errors).toEqual([]);
      expect(adding(asApplied, ipv6, inAws(ipv6)).errors).toEqual([]);
      expect(adding({ ...listed[0], ipv6CidrBlock: ipv6.ipv6CidrBlock }, ipv6).errors).toEqual([]);
    });

    it('is admitted for a subnet that is yet to be made', () => {
      expect(adding(asApplied, ipv6).errors).toEqual([]);
      expect(adding(asApplied, { ...ipv6, cidrBlock: '10.0.64.0/19' }, inAws()).errors).toEqual([]);
    });
  });

  it("may correct the VPC's block to the one that status shows, and to no other", () => {
    const errors = (cidrBlock) =>
      edit(kind, twoZones, vpc({ cidrBlock }), {
        stored: vpc({ cidrBlock: '10.5.0.0/16' }),
        networkStatus: { vpcCidrBlock: '10.0.0.0/16' },
      }).errors;
    expect(errors('10.0.0.0/16')).toEqual([]);
    expect(errors('10.5.0.0/16')).toEqual([]);
    expect(errors('10.6.0.0/16')).toEqual(['network.vpc.cidrBlock']);
  });

  it('asks for zones only when the limit is raised', () => {
    expect(edit(kind, twoZones, limit(3))).toMatchObject({ errors: [], addsZones: 'true' });
    expect(edit(kind, full, limit(3, more))).toMatchObject({ errors: [], addsZones: 'true' });
    expect(edit(kind, twoZones, more, { stored: limit(3) }).addsZones).toBeUndefined();
  });

  it('may lower the limit before there are subnets, and later as far as the zones in use', () => {
    expect(edit(kind, [], limit(1)).errors).toEqual([]);
    const raised = { stored: limit(10) };
    expect(edit(kind, twoZones, limit(9), raised).errors).toEqual([]);
    expect(edit(kind, twoZones, limit(2), raised).errors).toEqual([]);
    expect(edit(kind, twoZones, limit(1), raised).errors).toEqual([limitPath]);
  });

  it('warns of edits that leave what exists as it is', () => {
    const change = vpc({
      tags: { a: 'c' },
      secondaryCidrBlocks: [],
      elasticIpPool: { publicIpv4Pool: 'ipv4pool-ec2-0123456789abcdef0', publicIpv4PoolFallbackOrder: 'none' },
    });
    const { errors, warned } = edit(kind, twoZones, change, { stored: vpc({ tags: { a: 'b' }, ...more }) });
    expect([errors, warned.length]).toEqual([[], 3]);
  });
});

it("an EKS cluster's block for pods stays while it has subnets, and needs room for an added zone", () => {
  const subnets = [...twoZones, subnet('secondary', 'a', '100.64.0.0/17'), subnet('secondary', 'b', '100.64.128.0/17')];
  const errors = (change) =>
    edit('AWSManagedControlPlane', subnets, change, { stored: { secondaryCidrBlock: '100.64.0.0/16' } }).errors;
  expect(errors({ secondaryCidrBlock: '100.65.0.0/16' })).toEqual(['secondaryCidrBlock']);
  expect(errors(limit(3))).toEqual([limitPath]);
});
