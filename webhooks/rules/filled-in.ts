// The fields of a spec that a controller fills in. Each function changes the new spec, where an update dropped one.
import { appliesSubnetsWhole } from '../../api/annotations.ts';
import type { ClusterFields } from '../../api/cluster-fields.ts';
import type { ApiObject } from '../../api/kind.ts';
import type { NetworkSpec, SubnetSpec } from '../../api/network.ts';

type ClusterObject = ApiObject<ClusterFields, unknown>;

/** Go programs write "", 0 or [] in place of an absent field, so those count as dropped too. */
export function keepFields<T extends object>(fields: T | undefined, stored: T | undefined, keys: (keyof T)[]): void {
  if (!fields || !stored) return;
  for (const key of keys) {
    const value = fields[key];
    const isDropped = Array.isArray(value) ? value.length === 0 : !value && value !== false;
    if (isDropped && stored[key] !== undefined) fields[key] = stored[key];
  }
}

export function keepClusterIds({ metadata, spec }: ClusterObject, { spec: stored }: ClusterObject): void {
  keepFields(spec, stored, ['partition']);
  if (stored.controlPlaneEndpoint?.host) {
    keepFields((spec.controlPlaneEndpoint ??= {}), stored.controlPlaneEndpoint, ['host', 'port']);
  }
  const { network } = spec;
  const { vpc, subnets = [] } = stored.network ?? {};
  // Until there is a VPC, all of the network is the user's to correct.
  if (!network || !vpc?.id) return;
  keepFields(network.vpc, vpc, ['id', 'cidrBlock', 'internetGatewayId', 'carrierGatewayId', 'tags']);
  keepFields(network.vpc?.ipv6, vpc.ipv6, ['cidrBlock', 'poolId', 'egressOnlyInternetGatewayId']);
  if (!appliesSubnetsWhole(metadata)) keepSubnets(network, subnets);
}

/** Puts back what was filled into each listed subnet. The user may still remove a subnet, or its tags. */
function keepSubnets(network: NetworkSpec, stored: SubnetSpec[]): void {
  const found = new Map(stored.filter(({ resourceID }) => resourceID).map((subnet) => [subnet.id, subnet]));
  for (const subnet of network.subnets ?? []) {
    const { tags, ...facts } = found.get(subnet.id) ?? subnet;
    keepFields(subnet, facts, Object.keys(facts) as (keyof typeof facts)[]);
  }
  if (!network.subnets?.length && found.size > 0) network.subnets = [...found.values()];
}
