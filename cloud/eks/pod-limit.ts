import type { VpcCni } from '../../api/eks-addons.ts';

export interface NetworkLimits {
  interfaces: number;
  addressesPerInterface: number;
  vCpus: number;
}

const prefixSize = 16;
/** aws-node and kube-proxy run on the host's network, and need no address. */
const hostPods = 2;

/**
 * The kubelet's pod limit under the VPC CNI's options, by AWS's formula. Undefined where the image's own limit is
 * right, or where it depends on an instance type that is not given.
 */
export function podLimit(cni: VpcCni | undefined, limits?: NetworkLimits): number | undefined {
  if (cni?.maxPods !== undefined) return cni.maxPods;
  if (!cni?.customNetworking && !cni?.prefixDelegation) return undefined;
  const ceiling = limits && limits.vCpus > 30 ? 250 : 110;
  if (!limits) return cni.prefixDelegation ? ceiling : undefined;
  const interfaces = limits.interfaces - (cni.customNetworking ? 1 : 0);
  const addresses = interfaces * (limits.addressesPerInterface - 1) * (cni.prefixDelegation ? prefixSize : 1);
  return Math.min(ceiling, addresses + hostPods);
}
