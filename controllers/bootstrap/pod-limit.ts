import type { VpcCni } from '../../api/eks-addons.ts';

/** A number, or a limit that only the node can work out, because it depends on the instance type. */
export type PodLimit = number | 'without-primary-interface';

/** What AWS recommends for up to 30 vCPUs. */
const prefixDelegationLimit = 110;

/** Undefined where the image's own limit is right. */
export function podLimitOf(cni: VpcCni | undefined): PodLimit | undefined {
  if (cni?.maxPods !== undefined) return cni.maxPods;
  if (cni?.prefixDelegation) return prefixDelegationLimit;
  return cni?.customNetworking ? 'without-primary-interface' : undefined;
}
