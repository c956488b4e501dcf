// Someone creates objects from an export of the cluster, with its annotations, ids and finalizers, and deletes them again.
// That waits until the spec names the VPC, since a copy that names nothing rightly becomes a cluster of its own.
import { expect } from 'vitest';
import type { KubeObject } from '../../../../sandbox/kube/client.ts';
import { coreVersion } from '../../../../sandbox/objects.ts';
import { merge, text } from '../../../../sandbox/tree.ts';
import { Scenario } from '../../../envtest/support/index.ts';
import { Tenant } from '../tenant.ts';
import { createAll, isNetworked, namesItsVpc, stored, watched } from './objects.ts';
import type { Accident, Scene } from './scene.ts';

const otherKind = { AWSCluster: 'AWSManagedControlPlane', AWSManagedControlPlane: 'AWSCluster' };
let copyCount = 0;

async function refuseAndDelete({ sandbox, namespace, region }: Tenant, copies: KubeObject[]): Promise<void> {
  const scenario = new Scenario(sandbox, namespace, region);
  const refs = copies.map(({ kind, metadata }) => scenario.ref(kind, metadata.name));
  const refusal = { reason: 'OwnedByAnotherCluster', message: expect.stringContaining('create this one again') };
  await scenario.condition(refs[copies.findIndex(isNetworked)], 'Ready', refusal);
  for (const each of refs) await sandbox.kube.delete(each);
  for (const each of refs) await scenario.gone(each);
}

async function copyToNamespace({ tenant }: Scene, namespace: string, shard: string): Promise<void> {
  const there = await Tenant.open(tenant.sandbox, namespace, tenant.account, shard);
  const labels = { 'cluster.x-k8s.io/watch-filter': shard };
  const copies = (await stored(tenant)).map((each) =>
    merge(each, { metadata: { labels }, spec: each.kind === 'Cluster' ? { paused: null } : each.spec }),
  ) as KubeObject[];
  await createAll(there, copies);
  await refuseAndDelete(there, copies);
}

export const copiedToNamespace: Accident = {
  name: 'copied to another namespace',
  isPossible: namesItsVpc,
  happen: (scene) => copyToNamespace(scene, `copy-${++copyCount}`, scene.tenant.namespace),
};

export const copiedToShard: Accident = {
  name: 'copied to another shard',
  isPossible: namesItsVpc,
  async happen(scene) {
    const shard = `copy-${++copyCount}`;
    const replica = await scene.site.startShard(shard);
    await copyToNamespace(scene, shard, shard).finally(() => replica.stop());
  },
};

export const copiedToKind: Accident = {
  name: 'copied to another kind',
  isPossible: namesItsVpc,
  async happen({ tenant }) {
    const original = watched(tenant).find(isNetworked)!;
    const kind = otherKind[original.kind];
    const apiVersion = tenant.sandbox.kube.versions.get(kind)!;
    const [apiGroup] = apiVersion.split('/');
    const { annotations } = original.metadata;
    const labels = { 'cluster.x-k8s.io/watch-filter': tenant.namespace };
    const finalizers = [`${kind.toLowerCase()}.${apiGroup}`];
    const network = { vpc: { id: text(original, 'spec.network.vpc.id') } };
    const reference = {
      [kind === 'AWSCluster' ? 'infrastructureRef' : 'controlPlaneRef']: { apiGroup, kind, name: 'copy' },
    };
    const copies = [
      { apiVersion: coreVersion, kind: 'Cluster', metadata: { name: 'copy', labels }, spec: reference },
      {
        ...{ apiVersion, kind, metadata: { name: 'copy', labels, annotations, finalizers } },
        spec: { region: tenant.region, network },
      },
    ];
    await createAll(tenant, copies);
    await refuseAndDelete(tenant, copies);
  },
};
