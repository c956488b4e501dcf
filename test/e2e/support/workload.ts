import { expect } from 'vitest';
import { clusterNameLabel } from '../../../sandbox/core/pass.ts';
import { ignoring, type Kube, type KubeObject, type Ref } from '../../../sandbox/kube/client.ts';
import type { ApiServer } from '../../../sandbox/processes/api-server.ts';
import { text, texts } from '../../../sandbox/tree.ts';
import { eventually } from '../../../sandbox/wait.ts';

/** As kubeadm does, they allow privileged pods. As OpenShift does, they check who may set an owner. */
export const apiServerFlags = ['--allow-privileged', '--enable-admission-plugins=OwnerReferencesPermissionEnforcement'];

/**
 * No instance boots, so a kubeadm cluster gets a kubeconfig for an API server that is already there. Cluster API
 * leaves a Secret of this name alone when a user made it.
 */
export async function connect(kube: Kube, { metadata }: Ref, workload: ApiServer): Promise<void> {
  const { namespace, name } = metadata;
  await kube.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace, name: `${name}-kubeconfig`, labels: { [clusterNameLabel]: name } },
    stringData: { value: workload.kubeconfigFor(workload.tokens.admin) },
  });
  // The sign that `kubeadm init` has run.
  await workload.kube.apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: 'kube-system', name: 'kubeadm-config' },
    data: { ClusterConfiguration: 'apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n' },
  });
}

async function addNode(workload: Kube, providerID: string): Promise<void> {
  const health = { Ready: 'True', MemoryPressure: 'False', DiskPressure: 'False', PIDPressure: 'False' };
  const conditions = Object.entries(health).map(([type, status]) => ({ type, status }));
  const node = { metadata: { name: providerID.split('/').at(-1)! }, spec: { providerID }, status: { conditions } };
  await workload.create({ apiVersion: 'v1', kind: 'Node', ...node }).catch(ignoring(409));
}

/** Gives each instance a Node, until core reports the Cluster and all its machines up. Returns their provider ids. */
export function bringUp(kube: Kube, cluster: Ref, workload: () => Promise<Kube>, nodes: number): Promise<string[]> {
  const { namespace, name } = cluster.metadata;
  const list = (kind: string) => kube.list(kind, namespace, `${clusterNameLabel}=${name}`);
  const joined = new Set<string>();
  const check = async () => {
    const kinds = ['Machine', 'MachinePool', 'MachineDeployment', 'AWSMachinePool', 'AWSManagedMachinePool'];
    const [machines, pools, deployments, ...groups] = (await Promise.all(kinds.map(list))) as KubeObject[][];
    const ids = [...texts(machines, 'spec.providerID'), ...texts(groups.flat(), 'spec.providerIDList')];
    for (const id of ids.filter((each) => !joined.has(each))) {
      await addNode(await workload(), id);
      joined.add(id);
    }
    expect(new Set(ids).size).toBe(nodes);
    const { status } = await kube.get(cluster);
    expect(status?.initialization).toEqual({ infrastructureProvisioned: true, controlPlaneInitialized: true });
    for (const machine of machines!) expect(text(machine, 'status.phase'), machine.metadata.name).toBe('Running');
    for (const { metadata, spec, status } of [...pools!, ...deployments!]) {
      expect(status, metadata.name).toMatchObject({ phase: 'Running', readyReplicas: spec!.replicas });
    }
    return [...new Set(ids)].sort();
  };
  return eventually(check, { interval: 1500 });
}
