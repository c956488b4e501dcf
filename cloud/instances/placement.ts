import type { SubnetSpec } from '../../api/network.ts';
import type { Aws } from '../account/aws.ts';
import { Problem } from '../engine/resource.ts';
import { isForPods, isEdge } from '../network/scope.ts';
import { interfacesById } from '../teardown/lookups.ts';
import type { MachineScope } from './machine.ts';
import { describeReference, findSubnets, isGiven } from './references.ts';
import type { Offer } from './shortages.ts';

type Subnet = NonNullable<Offer['subnet']>;

export interface Placement {
  /** The cluster's subnets, each with its AWS id in `resourceID`. */
  subnets: SubnetSpec[];
  failureDomain?: string;
  /** Picks a zone for a machine that may use several. */
  pickZone(zones: string[]): string | undefined;
}

/** The subnets that the machine may use. With `networkInterfaces`, the request names none: the one entry is undefined. */
export async function candidateSubnets(
  aws: Aws,
  scope: MachineScope,
  placement: Placement,
): Promise<Offer['subnet'][]> {
  const { spec } = scope;
  if (spec.networkInterfaces?.length) return [await checkInterfaces(aws, spec.networkInterfaces, placement)];
  return isGiven(spec.subnet) ? referred(aws, scope, placement) : ofCluster(scope, placement);
}

function ofCluster({ spec }: MachineScope, { subnets, failureDomain }: Placement): Subnet[] {
  const isPublic = spec.publicIP ?? false;
  const fitting = subnets
    .filter((subnet) => (subnet.isPublic ?? false) === isPublic && !isForPods(subnet))
    .filter((subnet) => (failureDomain ? subnet.availabilityZone === failureDomain : !isEdge(subnet)));
  if (fitting.length === 0) {
    const where = failureDomain ? ` in ${failureDomain}` : '';
    throw new Problem(
      `the cluster has no ${isPublic ? 'public' : 'private'} subnet${where}; add one, or set spec.subnet`,
    );
  }
  return fitting.map(({ id, resourceID = id, availabilityZone = '', isIpv6, ipv6CidrBlock }) => ({
    id: resourceID,
    zone: availabilityZone,
    ipv6: Boolean(isIpv6 || ipv6CidrBlock),
  }));
}

async function referred(
  aws: Aws,
  { spec, vpcId }: MachineScope,
  { subnets, failureDomain }: Placement,
): Promise<Subnet[]> {
  const reference = spec.subnet ?? {};
  const found = await findSubnets(aws, reference, vpcId);
  const objections = found.map(({ id, zone, forPods }) => {
    if (failureDomain && zone !== failureDomain)
      return `${id} is in ${zone}, not in the failure domain ${failureDomain}`;
    if (forPods) return `${id} is reserved for pods`;
    const isPublic = subnets.some((subnet) => subnet.resourceID === id && subnet.isPublic);
    return spec.publicIP && !isPublic ? `${id} is not a public subnet of the cluster, which publicIP needs` : undefined;
  });
  const fitting = found.filter((_, index) => !objections[index]);
  if (fitting.length > 0) return fitting.map(({ id, zone, ipv6 }) => ({ id, zone, ipv6 }));
  throw new Problem(
    `no subnet that matches ${describeReference(reference)} fits: ${objections.slice(0, 5).join('; ')}`,
  );
}

async function checkInterfaces(aws: Aws, ids: string[], { failureDomain }: Placement): Promise<undefined> {
  const found = await aws.readAll(interfacesById, ids);
  for (const id of ids) {
    const zone = found.find((each) => each.id === id)?.zone;
    if (!zone) throw new Problem(`the network interface ${id} does not exist`);
    if (failureDomain && zone !== failureDomain) {
      throw new Problem(`the network interface ${id} is in ${zone}, not in the failure domain ${failureDomain}`);
    }
  }
}
