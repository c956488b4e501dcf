import type { VpcCni } from '../../api/eks-addons.ts';
import { podLimit } from '../../cloud/eks/pod-limit.ts';

/** A number, or a limit that only the node can work out, because it depends on the instance type. */
export type PodLimit = number | 'without-primary-interface';

/** Undefined where the image's own limit is right. */
export function podLimitOf(cni: VpcCni | undefined): PodLimit | undefined {
  return podLimit(cni) ?? (cni?.customNetworking ? 'without-primary-interface' : undefined);
}
