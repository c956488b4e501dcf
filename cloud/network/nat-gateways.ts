import { CreateNatGatewayCommand, DeleteNatGatewayCommand, type NatGateway } from '@aws-sdk/client-ec2';
import { required } from '../account/errors.ts';
import { ec2 } from '../account/services.ts';
import { type Change, create, destroy, type Plan, type Resource, resource } from '../engine/resource.ts';
import { ownedTags, tagSpecifications, type Tags } from '../tags.ts';
import { type ElasticIp, findAddresses, planAddresses, releaseAddresses } from './addresses.ts';
import { findVpc, readInManagedVpc } from './find-vpc.ts';
import { natGatewaysByVpc } from './lookups.ts';
import { isEdge, isGeneralPurpose, type NetworkScope, ownsInVpc, retag, type Subnet, type Vpc } from './scope.ts';

export interface Nat {
  id: string;
  zone: string;
  subnetId: string;
}

export interface NatAddresses {
  byZone: Map<string, ElasticIp>;
  /** Where traffic from private subnets comes from. Known before the gateways are, so that rules need not wait. */
  publicIps: string[];
}

type Placement = {
  vpc: Resource<Vpc>;
  subnets: Resource<Subnet[]>;
}

const condition = {
  type: 'NatGatewaysReady',
  failedReason: 'NatGatewaysReconciliationFailed',
  waitingReason: 'NatGatewaysCreationStarted',
};

/** The public subnet for the gateway of each zone that needs one. */
export function natSites(subnets: Subnet[]): Subnet[] {
  const candidates = subnets.filter((subnet) => subnet.isPublic && subnet.cidrBlock && isGeneralPurpose(subnet));
  const privateSubnets = subnets.filter(({ isPublic }) => !isPublic);
  const zones = new Set(
    privateSubnets.filter((subnet) => !isEdge(subnet)).map(({ availabilityZone }) => availabilityZone),
  );
  const sites = [...zones]
    .sort()
    .flatMap((zone) => candidates.find(({ availabilityZone }) => availabilityZone === zone) ?? []);
  return sites.length > 0 || privateSubnets.length === 0 ? sites : candidates.slice(0, 1);
}

function isLive({ State }: NatGateway): boolean {
  return State === 'available' || State === 'pending';
}

function inZone(gateways: NatGateway[], subnets: Subnet[], zone: string): NatGateway[] {
  const ids = subnets.filter(({ availabilityZone }) => availabilityZone === zone).map(({ resourceID }) => resourceID);
  return gateways.filter(
    ({ SubnetId = '', ConnectivityType }) => ids.includes(SubnetId) && ConnectivityType !== 'private',
  );
}

function liveGateway(gateways: NatGateway[]): NatGateway | undefined {
  return gateways.find(({ State }) => State === 'available') ?? gateways.find(isLive);
}

export function natAddressesResource(scope: NetworkScope, needs: Placement): Resource<NatAddresses> {
  const set = { owner: scope.owner, role: 'common', pool: scope.spec.vpc?.elasticIpPool };
  return resource({
    id: 'nat-addresses',
    condition,
    needs,
    async observe(aws) {
      const { id, managed } = await findVpc(aws, scope);
      const gateways = await aws.readAll(natGatewaysByVpc, [id]);
      const used = gateways.flatMap(({ NatGatewayAddresses = [] }) =>
        NatGatewayAddresses.map(({ AllocationId }) => AllocationId),
      );
      return { gateways, addresses: managed ? await findAddresses(aws, set, used) : [] };
    },
    diff({ gateways, addresses }, { vpc, subnets }): Plan<NatAddresses> {
      const ids = subnets.map(({ resourceID }) => resourceID);
      const liveIps = gateways
        .filter((gateway) => isLive(gateway) && ids.includes(gateway.SubnetId ?? ''))
        .flatMap(({ NatGatewayAddresses = [] }) => NatGatewayAddresses.flatMap(({ PublicIp }) => PublicIp ?? []));
      const slots = (vpc.managed ? natSites(subnets) : []).map(({ availabilityZone: zone }) => {
        return [zone, liveGateway(inZone(gateways, subnets, zone))?.NatGatewayAddresses?.[0]?.AllocationId] as const;
      });
      const { output: byZone, changes } = planAddresses(set, addresses, new Map(slots));
      if (!byZone) return { changes };
      const publicIps = [...new Set([...liveIps, ...[...byZone.values()].map(({ publicIp }) => publicIp)])].sort();
      return { output: { byZone, publicIps }, changes };
    },
    remove: ({ addresses }) => releaseAddresses(addresses),
  });
}

export function natGatewaysResource(
  scope: NetworkScope,
  needs: Placement & { addresses: Resource<NatAddresses>; internetGateway: Resource },
): Resource<Nat[]> {
  const tags = ownedTags(scope.owner, 'common', `${scope.owner.clusterName}-nat`);
  return resource({
    id: 'nat-gateways',
    condition,
    needs,
    observe: (aws) => readInManagedVpc(aws, scope, natGatewaysByVpc),
    diff(gateways, { vpc, subnets, addresses }): Plan<Nat[]> {
      const sites = (vpc.managed ? natSites(subnets) : []).map((site) =>
        planSite(
          site,
          inZone(gateways, subnets, site.availabilityZone),
          addresses.byZone.get(site.availabilityZone),
          tags,
        ),
      );
      const ours = gateways.filter((gateway) => isLive(gateway) && ownsInVpc(scope.owner, gateway));
      const retags = ours.flatMap(({ NatGatewayId = '', Tags }) => retag(scope.owner, NatGatewayId, Tags, tags));
      const ready = sites.flatMap(({ output }) => output ?? []);
      return {
        output: ready.length === sites.length ? ready : undefined,
        changes: [...sites.flatMap(({ changes = [] }) => changes), ...retags],
        waiting: sites.find(({ waiting }) => waiting)?.waiting,
      };
    },
    remove(gateways) {
      const ours = gateways.filter((gateway) => ownsInVpc(scope.owner, gateway));
      const deleting = ours.find(({ State }) => State === 'deleting');
      return {
        changes: ours
          .filter(isLive)
          .map(({ NatGatewayId }) =>
            destroy(`NAT gateway ${NatGatewayId}`, (aws) =>
              aws.send(ec2, new DeleteNatGatewayCommand({ NatGatewayId })),
            ),
          ),
        waiting: deleting && { why: `NAT gateway ${deleting.NatGatewayId} is being deleted`, everyMs: 1000 },
      };
    },
  });
}

function planSite(site: Subnet, gateways: NatGateway[], address: ElasticIp | undefined, tags: Tags): Plan<Nat> {
  const zone = site.availabilityZone;
  const live = liveGateway(gateways);
  if (live?.State === 'available') {
    return {
      output: { id: required(live.NatGatewayId, 'gateway id'), zone, subnetId: required(live.SubnetId, 'subnet id') },
    };
  }
  // A gateway that is being deleted still holds the address.
  const busy = live ?? gateways.find(({ State }) => State === 'deleting');
  if (busy) return { waiting: { why: `NAT gateway ${busy.NatGatewayId} is ${busy.State}`, everyMs: 2000 } };
  if (!address) return { waiting: { why: `the Elastic IP for ${zone} is not visible yet` } };
  const [last] = [...gateways].sort((a, b) => Number(b.CreateTime) - Number(a.CreateTime));
  const failure =
    last?.State === 'failed'
      ? { why: `NAT gateway ${last.NatGatewayId} failed: ${last.FailureMessage}`, everyMs: 2000 }
      : undefined;
  return { changes: [createGateway(site, address, tags, last)], waiting: failure };
}

function createGateway(site: Subnet, address: ElasticIp, tags: Tags, predecessor: NatGateway | undefined): Change {
  // The predecessor's token would only bring the dead gateway back.
  const key = predecessor ? `${site.availabilityZone} after ${predecessor.NatGatewayId}` : site.availabilityZone;
  const request = {
    SubnetId: site.resourceID,
    AllocationId: address.allocationId,
    TagSpecifications: tagSpecifications('natgateway', tags),
  };
  return create(`a NAT gateway in ${site.availabilityZone}`, { key, repeatable: true }, (aws, ClientToken) =>
    aws.send(ec2, new CreateNatGatewayCommand({ ...request, ClientToken })),
  );
}
