import type { AWSCluster, AWSClusterSpec } from '../../api/awscluster.ts';
import type { ApiBalancer } from '../../cloud/balancers/balancers.ts';
import { defineReplacement, type Replacement } from '../../cloud/balancers/replacement.ts';
import { type ApiName, defineApiName } from '../../cloud/dns/api-name.ts';
import type { Network } from '../../cloud/network/network.ts';
import type { ObjectPass } from '../framework/pass.ts';

export type EndpointName = ApiName & Pick<Replacement, 'replaced'>;

/** Whether the endpoint is, or is going to be, the name in `controlPlaneDNS`. */
export function hasOwnName({ controlPlaneDNS: dns, controlPlaneEndpoint: endpoint }: AWSClusterSpec): boolean {
  return dns !== undefined && (!endpoint?.host || endpoint.host === dns.name);
}

/** The cluster's DNS record, and the load balancers that it has moved away from. */
export function endpointName(
  { object, journal, context }: ObjectPass<AWSCluster>,
  network: Network,
  primary: ApiBalancer | undefined,
): EndpointName {
  const replacement = primary?.scope.replaceable ? defineReplacement(primary, journal) : undefined;
  const { record, resources } = defineApiName(network, journal, object.spec.controlPlaneDNS, replacement?.target);
  const retirement = record && replacement?.retire(record, context.options.consistencyWindowMs);
  return { record, resources: [...resources, ...(retirement ?? [])], replaced: replacement?.replaced ?? [] };
}
