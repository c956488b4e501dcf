// What the engine's steps inside the EKS cluster have in common.
import type { Cluster as EksCluster } from '@aws-sdk/client-eks';
import { type Change, untracked } from '../../cloud/engine/change.ts';
import { Problem, type Resource } from '../../cloud/engine/resource.ts';
import { type KubeClient, KubeError } from '../../runtime/client.ts';
import { messageOf } from '../../runtime/errors.ts';
import type { ControlPlanePass } from './resources.ts';

export type WorkloadNeeds = { cluster: Resource<EksCluster>; kubeconfig: Resource };

/** Runs `work` against the workload cluster, and words a failure for a condition. */
export async function inWorkload<T>(
  pass: ControlPlanePass,
  summary: string,
  work: (client: KubeClient) => Promise<T>,
): Promise<T> {
  try {
    const client = await pass.context.workloads.client({ namespace: pass.namespace, name: pass.clusterName });
    return await pass.patiently(work(client));
  } catch (error) {
    const isLockedOut = error instanceof KubeError && [401, 403].includes(error.status);
    const cure = isLockedOut ? "; make the cluster identity's IAM principal an administrator of the EKS cluster" : '';
    throw new Problem(`cannot ${summary} in the workload cluster: ${messageOf(error)}${cure}`);
  }
}

export function workloadChange(
  pass: ControlPlanePass,
  kind: Change['kind'],
  what: string,
  objectName: string,
  work: (client: KubeClient) => Promise<unknown>,
): Change {
  const summary = `${kind} ${what}`;
  return untracked(kind, summary, [objectName], () => inWorkload(pass, summary, work));
}
