// The clusters that a scenario's manager acts in. It reaches each through a proxy that can inject faults.
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { ignoring, type Kube, ref } from '../../../sandbox/kube/client.ts';
import type { ApiServer } from '../../../sandbox/processes/api-server.ts';
import { texts } from '../../../sandbox/tree.ts';
import { Pool } from '../../envtest/support/pools.ts';
import { KubeProxy, type WriteHook } from './kube-proxy.ts';
import type { Tenant } from './tenant.ts';

export interface Workload {
  /** What the manager has made of it. */
  state(): Promise<unknown>;
  stop(): Promise<void>;
}

export type Connect = (tenant: Tenant, onWrite: WriteHook) => Promise<Workload>;

/** Plays a kubelet with one pod, and may be repeated. With no grace period, an eviction removes the pod at once. */
async function join({ sandbox: { kube }, namespace }: Tenant, name: string): Promise<void> {
  const spec = { nodeName: name, terminationGracePeriodSeconds: 0, containers: [{ name: 'main', image: 'app' }] };
  await kube.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace }, spec }).catch(ignoring(409));
  const node = {
    ...{ apiVersion: 'v1', kind: 'Node', metadata: { name, labels: { run: namespace } } },
    spec: { providerID: `aws:///zone/${name}` },
    status: { conditions: [{ type: 'Ready', status: 'True' }], nodeInfo: { kubeletVersion: 'v1.33.0' } },
  };
  await kube.create(node).catch(ignoring(409));
}

/** Nodes outlast their instances here, so one that ended without a drain still shows its pod. */
async function nodeStates({ kube, namespace }: Tenant, members: string[]): Promise<unknown> {
  const pods = (await kube.list('Pod', namespace)).map(({ metadata }) => metadata.name);
  return (await kube.list('Node', undefined, `run=${namespace}`)).map(({ metadata, spec }) => ({
    labels: metadata.labels,
    cordoned: spec?.unschedulable ?? false,
    hasPod: pods.includes(metadata.name),
    annotations: members.includes(metadata.name) ? (metadata.annotations ?? {}) : 'ended',
  }));
}

/** Each instance of the pool `pool` joins. The management cluster's API server holds the Nodes, to save a process. */
export const poolNodes: Connect = async (tenant, onWrite) => {
  const { apiServer } = tenant.sandbox;
  const proxy = await new KubeProxy(apiServer, onWrite).start();
  const value = apiServer.kubeconfigFor(apiServer.tokens.admin).replace(apiServer.url, proxy.url);
  await tenant.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'test-kubeconfig' },
    stringData: { value },
  });

  const pool = new Pool(tenant, 'pool');
  const joined = new Set<string>();
  const joinNew = async (): Promise<void> => {
    for (const id of await pool.instanceIds()) if (!joined.has(id)) await join(tenant, id).then(() => joined.add(id));
  };
  let running = true;
  const kubelets = (async () => {
    // There may be no group yet, and the API server may be restarting.
    while (running) await Promise.allSettled([joinNew(), sleep(500)]);
  })();
  return {
    state: async () => nodeStates(tenant, await pool.instanceIds()),
    async stop() {
      running = false;
      await kubelets;
      proxy.stop();
    },
  };
};

export async function eksKube({ sandbox, kube, region, namespace }: Tenant): Promise<Kube> {
  const { spec } = await kube.get(ref('AWSManagedControlPlane', namespace, 'test'));
  return (await sandbox.eks.apiServer(region, String(spec!.eksClusterName))).kube;
}

async function eksState(kube: Kube): Promise<unknown> {
  const awsAuth = await kube.find(ref('ConfigMap', 'kube-system', 'aws-auth'));
  const trust = await kube.find(ref('ConfigMap', 'default', 'boilerplate-oidc-trust-policy'));
  const cniParts = [
    ref('ServiceAccount', 'kube-system', 'aws-node'),
    ...['ClusterRole', 'ClusterRoleBinding'].map((kind) => ref(kind, undefined, 'aws-node')),
  ];
  return {
    mappings: ['mapRoles', 'mapUsers'].flatMap((key) => texts(awsAuth, `data.${key}`).map((list) => parse(list))),
    trustPolicy: trust?.data,
    daemonSets: (await kube.list('DaemonSet', 'kube-system')).map(({ spec }) => spec!.template),
    eniConfigs: (await kube.list('ENIConfig')).map(({ metadata: { name, labels }, spec }) => ({ name, labels, spec })),
    cniParts: await Promise.all(cniParts.map(async (each) => (await kube.find(each))?.kind)),
  };
}

/** The proxy stands between the EKS endpoint, which checks tokens, and the cluster's own API server. */
export const eksCluster: Connect = async (tenant, onWrite) => {
  // A cluster that is made again has another API server.
  const proxies = new Map<ApiServer, Promise<KubeProxy>>();
  tenant.sandbox.eks.routes.set(tenant.account, async (server) => {
    if (!proxies.has(server)) proxies.set(server, new KubeProxy(server, onWrite).start());
    return (await proxies.get(server)!).url;
  });
  return {
    state: async () => eksState(await eksKube(tenant)),
    async stop() {
      for (const proxy of proxies.values()) (await proxy).stop();
    },
  };
};
