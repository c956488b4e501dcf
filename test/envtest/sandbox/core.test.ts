import { expect } from 'vitest';
import { bootstrapData, condition, eventually, useSandbox } from '../support/index.ts';

// No manager runs: each test plays the provider.
const { test } = useSandbox({ manager: false });
const finalizers = ['test.example/hold'];
const endpoint = { host: 'api.example', port: 6443 };

async function provisionedCluster(scenario) {
  const objects = await scenario.cluster({ spec: { controlPlaneEndpoint: endpoint }, metadata: { finalizers } });
  await scenario.kube.patchStatus(objects.awsCluster, { ready: true, failureDomains: { a: { controlPlane: true } } });
  await scenario.ready(objects.cluster);
  return objects;
}

test.concurrent('a Cluster owns its infrastructure and copies what it reports', async ({ scenario }) => {
  const { cluster, awsCluster } = await provisionedCluster(scenario);

  expect((await scenario.kube.get(awsCluster)).metadata).toMatchObject({
    labels: { 'cluster.x-k8s.io/cluster-name': 'test' },
    ownerReferences: [{ kind: 'Cluster', uid: cluster.metadata.uid, controller: true }],
  });
  const current = await scenario.kube.get(cluster);
  expect(current).toMatchObject({
    spec: { controlPlaneEndpoint: endpoint },
    status: {
      initialization: { infrastructureProvisioned: true },
      failureDomains: [{ name: 'a', controlPlane: true }],
    },
  });
  expect(condition(current, 'InfrastructureReady')).toMatchObject({ status: 'True' });
});

test.concurrent('a Machine gets bootstrap data, a provider id, addresses and a node', async ({ scenario, sandbox }) => {
  const { cluster } = await provisionedCluster(scenario);
  const { machine, awsMachine } = await scenario.machine('first', { controlPlane: true });

  const { spec } = await scenario.until(machine, ({ spec }) => 'dataSecretName' in spec.bootstrap);
  const secret = await scenario.kube.get(scenario.ref('Secret', spec.bootstrap.dataSecretName));
  expect(atob(secret.data.value)).toBe(bootstrapData(machine));

  const addresses = [{ type: 'InternalIP', address: '10.0.0.1' }];
  await scenario.kube.patch(awsMachine, { spec: { providerID: 'aws:///a/i-1' } });
  await scenario.kube.patchStatus(awsMachine, { ready: true, addresses });
  expect(await scenario.ready(machine)).toMatchObject({ spec: { providerID: 'aws:///a/i-1' }, status: { addresses } });

  await sandbox.core.join(machine);
  await scenario.condition(cluster, 'ControlPlaneInitialized');
});

test.concurrent('deletion takes workers, then the control plane, then the infrastructure', async ({ scenario }) => {
  const { kube } = scenario;
  const { cluster, awsCluster } = await provisionedCluster(scenario);
  const worker = await scenario.machine('worker', { metadata: { finalizers } });
  const leader = await scenario.machine('leader', { controlPlane: true, metadata: { finalizers } });
  for (const { machine } of [worker, leader]) await scenario.until(machine, ({ status }) => status !== undefined);

  await kube.delete(cluster);
  const order = [worker.awsMachine, leader.awsMachine, awsCluster];
  for (const [index, object] of order.entries()) {
    await scenario.until(object, ({ metadata }) => 'deletionTimestamp' in metadata);
    for (const later of order.slice(index + 1))
      expect((await kube.get(later)).metadata.deletionTimestamp).toBeUndefined();
    await kube.patch(object, { metadata: { finalizers: [] } });
  }
  await scenario.gone(cluster);
  expect(await kube.list('Secret', scenario.namespace)).toEqual([]);
});

test('only the manager’s writes are counted, and everything survives an API server restart', async ({
  scenario,
  sandbox,
}) => {
  const { url, certificate, tokens } = sandbox.apiServer;
  const manager = new sandbox.kube.constructor(url, certificate, tokens.manager);
  const metadata = { namespace: scenario.namespace, name: 'counted' };
  await manager.create({ apiVersion: 'v1', kind: 'Secret', metadata });
  await manager.create({
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: 'lease', namespace: 'capa-system' },
  });
  await expect(manager.list('Pod')).rejects.toThrow('forbidden');
  await manager.close();
  await eventually(() => expect(sandbox.kubeWrites()).toMatchObject([{ verb: 'create', resource: 'secrets' }]));

  await sandbox.apiServer.restart();

  expect(await scenario.kube.list('Secret', scenario.namespace)).toHaveLength(1);
  await provisionedCluster(scenario);
});
