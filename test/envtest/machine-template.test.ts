import { expect } from 'vitest';
import { capaImage, condition, imageId, useSandbox } from './support/index.ts';

const { test } = useSandbox();
const apiVersion = 'infrastructure.cluster.x-k8s.io/v1beta2';
// The template needs only the cluster's region and identity, so the cluster itself is left unbuilt.
const unbuilt = { annotations: { 'cluster.x-k8s.io/managed-by': 'someone' } };

function template(scenario, cluster, name, spec) {
  const { uid } = cluster.metadata;
  return scenario.create({
    apiVersion,
    kind: 'AWSMachineTemplate',
    metadata: { name, ownerReferences: [{ apiVersion: cluster.apiVersion, kind: 'Cluster', name: 'test', uid }] },
    spec: { template: { spec } },
  });
}

const identityRef = { kind: 'AWSClusterControllerIdentity', name: 'default' };

test.concurrent('reports capacity with GPUs, and keeps what the user put in', async ({ scenario }) => {
  const { cluster } = await scenario.cluster({ metadata: unbuilt, spec: { identityRef } });
  const gpu = await template(scenario, cluster, 'gpu', {
    instanceType: 'g4dn.12xlarge',
    ami: { id: imageId(capaImage('v1.33.0')) },
  });
  await scenario.condition(gpu, 'Ready');
  const { status } = await scenario.kube.get(gpu);
  expect(status.capacity).toEqual({ cpu: '48', memory: '196608Mi', 'nvidia.com/gpu': '4' });
  expect(status.nodeInfo).toEqual({ architecture: 'amd64', operatingSystem: 'linux' });

  await scenario.kube.patchStatus(gpu, { conditions: null, capacity: { cpu: null, memory: '180Gi', pods: '58' } });
  await scenario.condition(gpu, 'Ready');
  const again = await scenario.kube.get(gpu);
  expect(again.status.capacity).toEqual({ cpu: '48', memory: '180Gi', 'nvidia.com/gpu': '4', pods: '58' });
  expect(again.metadata.annotations).toBeUndefined();
  expect(scenario.aws.writes()).toEqual([]);
});

test.concurrent('reports the least that a usable fallback type offers', async ({ scenario }) => {
  const { cluster } = await scenario.cluster({ metadata: unbuilt });
  const mixed = await template(scenario, cluster, 'mixed', {
    instanceType: 'g4dn.xlarge',
    capacityFallback: { instanceTypes: ['r5.large', 'c5.xlarge', 't4g.nano'] },
  });
  await scenario.until(mixed, ({ status }) => expect(status.capacity).toEqual({ cpu: '2', memory: '8192Mi' }));
  await scenario.condition(mixed, 'FallbackTypesUsable', {
    status: 'False',
    message: expect.stringContaining('t4g.nano'),
  });
});

test.concurrent('learns the operating system once a MachineDeployment gives a version', async ({ scenario }) => {
  const { cluster } = await scenario.cluster({ metadata: unbuilt });
  const arm = await template(scenario, cluster, 'arm', { instanceType: 'm6g.large' });
  const plain = await template(scenario, cluster, 'plain', { instanceType: 't3.large' });
  await scenario.until(arm, ({ status }) => expect(status.nodeInfo).toEqual({ architecture: 'arm64' }));
  await scenario.until(plain, ({ status }) => expect(status.nodeInfo).toEqual({ architecture: 'amd64' }));

  const infrastructureRef = { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'AWSMachineTemplate', name: 'plain' };
  const spec = { clusterName: 'test', version: 'v1.33.0', bootstrap: {}, infrastructureRef };
  await scenario.create({
    apiVersion: cluster.apiVersion,
    kind: 'MachineDeployment',
    metadata: { name: 'workers' },
    spec: { clusterName: 'test', replicas: 0, template: { spec } },
  });
  await scenario.until(plain, ({ status }) => expect(status.nodeInfo.operatingSystem).toBe('linux'));
});

test.concurrent("asks with the cluster's identity, and reports and retries a failure", async ({ scenario }) => {
  const name = scenario.namespace;
  const stringData = { AccessKeyID: 'TENANT', SecretAccessKey: 'sandbox' };
  await scenario.kube.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, namespace: 'capa-system' },
    stringData,
  });
  const kind = 'AWSClusterStaticIdentity';
  await scenario.kube.create({
    apiVersion,
    kind,
    metadata: { name },
    spec: { secretRef: name, allowedNamespaces: {} },
  });
  const { cluster } = await scenario.cluster({ metadata: unbuilt, spec: { identityRef: { kind, name } } });

  const denial = scenario.aws.deny('DescribeInstanceTypes');
  const small = await template(scenario, cluster, 'small', { instanceType: 't3.large' });
  const failed = await scenario.condition(small, 'Ready', { status: 'False', reason: 'CapacityQueryFailed' });
  expect(failed.message).toContain('ec2:DescribeInstanceTypes');
  denial.remove();
  await scenario.until(small, ({ status }) => expect(status.capacity).toEqual({ cpu: '2', memory: '8192Mi' }));
  expect(new Set(scenario.aws.calls().map(({ accessKey }) => accessKey))).toEqual(new Set(['TENANT']));

  const unknown = await template(scenario, cluster, 'unknown', { instanceType: 'z9.huge' });
  await scenario.until(unknown, (object) => expect(condition(object, 'Ready').message).toContain('z9.huge'));
});
