import type { Address, NatGateway } from '@aws-sdk/client-ec2';
import type { Aws } from '../account/aws.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import { isOfOtherNamespace } from '../ownership/owner.ts';
import {
  addressesById,
  type AddressSet,
  declareAddresses,
  describeAddress,
  type ElasticIp,
  findAddresses,
  planAddresses,
  releaseAddresses,
} from './addresses.ts';
import { findVpc } from './find-vpc.ts';
import { natGatewaysByVpc } from './lookups.ts';
import { inZone, isLive, liveGateway, natCondition, natSites } from './nat-sites.ts';
import type { NetworkScope, Subnet, Vpc } from './scope.ts';

export interface NatAddresses {
  byZone: Map<string, ElasticIp>;
  /** Where traffic from private subnets comes from. Known before the gateways are, so that rules need not wait. */
  publicIps: string[];
}

interface Observed {
  gateways: NatGateway[];
  ours: Address[];
  /** The user's own, which we never tag or release. */
  lent: Address[];
}

/** By zone, the address that the zone's gateway has, if it has a gateway. */
type Slots = Map<string, string | undefined>;

const declaration = declareAddresses(natCondition);

export function natAddressesResource(
  scope: NetworkScope,
  needs: { vpc: Resource<Vpc>; subnets: Resource<Subnet[]> },
): Resource<NatAddresses> {
  const set = { owner: scope.owner, role: 'common', pool: scope.spec.vpc?.elasticIpPool };
  const choice = scope.spec.vpc?.natGateways;
  const lentIds = choice?.elasticIpAllocationIds ?? [];
  return resource({
    id: 'nat-addresses',
    declaration,
    needs,
    observe: (aws) => observe(aws, scope, set, lentIds),
    diff({ gateways, ours, lent }, { vpc, subnets }): Plan<NatAddresses> {
      if (choice && !vpc.managed)
        return {
          blocked: {
            why: `spec.network.vpc.natGateways cannot apply to ${vpc.id}, which this cluster does not manage`,
          },
        };
      const zones = (vpc.managed ? natSites(subnets, choice, gateways) : []).map(
        ({ availabilityZone }) => availabilityZone,
      );
      const slots: Slots = new Map(
        zones.map((zone) => [
          zone,
          liveGateway(inZone(gateways, subnets, zone))?.NatGatewayAddresses?.[0]?.AllocationId,
        ]),
      );
      const { output: byZone, ...plan } =
        lentIds.length > 0 ? assignLent(lentIds, lent, slots) : planAddresses(set, ours, slots);
      if (!byZone) return plan;
      const subnetIds = subnets.map(({ resourceID }) => resourceID);
      const liveIps = gateways
        .filter((gateway) => isLive(gateway) && subnetIds.includes(gateway.SubnetId ?? ''))
        .flatMap(({ NatGatewayAddresses = [] }) => NatGatewayAddresses.flatMap(({ PublicIp }) => PublicIp ?? []));
      const publicIps = [...new Set([...liveIps, ...[...byZone.values()].map(({ publicIp }) => publicIp)])].sort();
      return { ...plan, output: { byZone, publicIps } };
    },
    remove: ({ ours }) => releaseAddresses(ours),
  });
}

async function observe(aws: Aws, scope: NetworkScope, set: AddressSet, lentIds: string[]): Promise<Observed> {
  const { id, managed } = await findVpc(aws, scope);
  const [gateways, lent] = await Promise.all([
    aws.readAll(natGatewaysByVpc, [id]),
    aws.readAll(addressesById, lentIds),
  ]);
  const used = gateways.flatMap(({ NatGatewayAddresses = [] }) =>
    NatGatewayAddresses.map(({ AllocationId }) => AllocationId),
  );
  const found = managed ? await findAddresses(aws, set, used) : [];
  return {
    gateways,
    lent: lent.filter(({ Tags }) => !isOfOtherNamespace(scope.owner, Tags)),
    ours: found.filter(({ AllocationId = '' }) => !lentIds.includes(AllocationId)),
  };
}

/** Zones and addresses are both taken in order, so a gateway that is still unseen gets the same address again. */
function assignLent(ids: string[], found: Address[], slots: Slots): Plan<Map<string, ElasticIp>> {
  const free = ids.filter((id) => ![...slots.values()].includes(id));
  const output = new Map<string, ElasticIp>();
  for (const [zone] of [...slots].filter(([, used]) => !used)) {
    const id = free.shift();
    if (!id)
      return {
        blocked: {
          why: `${slots.size} NAT gateways need as many elasticIpAllocationIds, but ${ids.length} are listed`,
        },
      };
    const address = found.find(({ AllocationId }) => AllocationId === id);
    if (!address) return { blocked: { why: `the Elastic IP ${id} is not found in this account and region` } };
    output.set(zone, describeAddress(address));
  }
  return { output };
}
