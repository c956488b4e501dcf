import type { AWSMachinePool } from '../../api/awsmachinepool.ts';
import type { Aws } from '../../cloud/account/aws.ts';
import { seconds } from '../../cloud/scaling/group-settings.ts';
import type { PoolScope } from '../../cloud/scaling/scope.ts';
import type { ClusterRef } from '../../workload/nodes.ts';
import { parseRefText } from '../identity/store.ts';
import { identityNote } from '../shared/claim.ts';
import type { Infrastructure } from '../shared/infrastructure.ts';
import type { ObjectPass } from '../shared/pass.ts';
import { type PoolOwner, poolScope } from '../shared/pool.ts';

export const poolFinalizer = 'awsmachinepool.infrastructure.cluster.x-k8s.io';

/** What every part of a pool's pass works with. */
export interface PoolPass {
  pass: ObjectPass<AWSMachinePool>;
  aws: Aws;
  scope: PoolScope;
  cluster: ClusterRef;
  /** Either can be gone while the pool is being deleted. */
  owner: PoolOwner | undefined;
  infrastructure: Infrastructure | undefined;
}

/** Notes a fact about the cluster that a deletion needs, since the cluster may go first. */
function lasting({ claim }: ObjectPass, key: string, value: string | undefined): string | undefined {
  if (value) claim.set(key, value);
  return claim.get(key);
}

/** Undefined for a pool that never had a region, and so has nothing in AWS. */
export async function openPool(
  pass: ObjectPass<AWSMachinePool>,
  owner: PoolOwner | undefined,
  infrastructure: Infrastructure | undefined,
): Promise<PoolPass | undefined> {
  const { metadata, spec } = pass.object;
  const region = lasting(pass, 'region', infrastructure?.region) ?? spec.providerID?.split(':')[3];
  if (!region) return undefined;
  const identityRef = infrastructure ? infrastructure.identityRef : parseRefText(pass.claim.get(identityNote));
  const aws = await pass.connect({ region, identityRef });
  const cloudProviderName = lasting(pass, 'tag-name', infrastructure?.cloudProviderName) ?? pass.clusterName;
  const scope = poolScope(
    pass,
    { cloudProviderName, additionalTags: infrastructure?.additionalTags ?? {} },
    { name: metadata.name, additionalTags: spec.additionalTags, adopts: pass.claim.takenOver || !!spec.providerID },
  );
  const cluster = { namespace: pass.namespace, name: pass.clusterName, uid: pass.cluster?.metadata.uid };
  return { pass, aws, scope, owner, infrastructure, cluster };
}

export function durationMs(duration: string | undefined, defaultMinutes: number): number {
  return (seconds(duration) ?? defaultMinutes * 60) * 1000;
}

export function nodeReadyTimeoutMs({ spec }: AWSMachinePool): number {
  return durationMs(spec.refreshPreferences?.nodeReadyTimeout, 15);
}
