// What the engine's steps inside the EKS cluster have in common.
import type { Cluster as EksCluster } from '@aws-sdk/client-eks';
import { type Change, untracked } from '../../cloud/engine/change.ts';
import { Problem, type Resource } from '../../cloud/engine/resource.ts';
import { type KubeClient, KubeError } from '../../runtime/client.ts';
import { messageOf } from '../../runtime/errors.ts';
import type { KubeObject, ResourceType } from '../../runtime/objects.ts';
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

/** Creates, updates or deletes one object in the workload cluster. */
export function workloadChange<T extends KubeObject>(
  pass: ControlPlanePass,
  verb: Change['kind'],
  type: ResourceType<T>,
  object: T,
  what = `the ${type.kind} ${object.metadata.name}`,
): Change {
  const summary = `${verb} ${what}`;
  const write = (client: KubeClient): Promise<unknown> =>
    verb === 'delete' ? client.delete(type, object.metadata) : client[verb](type, object);
  return untracked(verb, summary, [type.plural, object.metadata.name], () => inWorkload(pass, summary, write));
}
