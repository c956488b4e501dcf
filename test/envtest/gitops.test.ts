import { expect } from 'vitest';
import { coreVersion, infrastructureGroup, kubernetesVersion } from '../../sandbox/objects.ts';
import { merge, texts, trees } from '../../sandbox/tree.ts';
import { clusterObjects, condition, machineObjects, untilFinished, useSandbox } from './support/index.ts';
import { kubectl } from './support/kubectl.ts';

const { test } = useSandbox();
const apiVersion = `${infrastructureGroup}/v1beta2`;

function subnetsIn(region) {
  return [
    { id: 'front', availabilityZone: `${region}a`, cidrBlock: '10.0.0.0/24', isPublic: true },
    { id: 'back', availabilityZone: `${region}a`, cidrBlock: '10.0.1.0/24', tags: { tier: 'back' } },
  ];
}

/** A repository's worth of objects, with the fields that controllers and webhooks like to fill in. */
function manifest({ namespace, region }) {
  const identityRef = { kind: 'AWSClusterRoleIdentity', name: namespace };
  const identity = {
    ...{ apiVersion, kind: identityRef.kind, metadata: { name: namespace } },
    spec: {
      allowedNamespaces: { list: [namespace] },
      roleARN: 'arn:aws:iam::123456789012:role/gitops',
      sourceIdentityRef: { kind: 'AWSClusterControllerIdentity', name: 'default' },
    },
  };
  const network = { vpc: { cidrBlock: '10.0.0.0/16', tags: { team: 'a' } }, subnets: subnetsIn(region) };
  const spec = { identityRef, network, bastion: { enabled: true }, additionalTags: { repository: 'git' } };
  const machine = { cloudInit: { secureSecretsBackend: 'ssm-parameter-store' }, rootVolume: { size: 20 } };
  const template = {
    ...{ apiVersion, kind: 'AWSMachineTemplate', metadata: { namespace, name: 'workers' } },
    spec: { template: { spec: { instanceType: 't3.large', ...machine } } },
  };
  return [
    identity,
    ...clusterObjects({ namespace, region, name: 'test', spec }),
    ...machineObjects({ namespace, cluster: 'test', name: 'first', controlPlane: true, spec: machine }),
    template,
    ...poolObjects(namespace),
  ];
}

function poolObjects(namespace) {
  const metadata = { namespace, name: 'pool' };
  const infrastructureRef = { apiGroup: infrastructureGroup, kind: 'AWSMachinePool', name: 'pool' };
  const template = { spec: { clusterName: 'test', version: kubernetesVersion, bootstrap: {}, infrastructureRef } };
  const awsLaunchTemplate = {
    instanceType: 't3.large',
    rootVolume: { size: 20 },
    nonRootVolumes: [{ deviceName: '/dev/sdb', size: 8 }],
  };
  return [
    { apiVersion: coreVersion, kind: 'MachinePool', metadata, spec: { clusterName: 'test', replicas: 1, template } },
    { apiVersion, kind: 'AWSMachinePool', metadata, spec: { minSize: 1, maxSize: 3, awsLaunchTemplate } },
  ];
}

function eksManifest({ namespace, region }) {
  const metadata = { namespace, name: 'test' };
  const group = 'controlplane.cluster.x-k8s.io';
  const references = {
    infrastructureRef: { apiGroup: infrastructureGroup, kind: 'AWSManagedCluster', name: 'test' },
    controlPlaneRef: { apiGroup: group, kind: 'AWSManagedControlPlane', name: 'test' },
  };
  const spec = {
    ...{ region, version: kubernetesVersion, network: { vpc: { availabilityZoneUsageLimit: 2 } } },
    accessConfig: { authenticationMode: 'api' },
    accessEntries: [{ principalARN: 'arn:aws:iam::123456789012:role/nodes.cluster-api-provider-aws.sigs.k8s.io' }],
  };
  return [
    { apiVersion: coreVersion, kind: 'Cluster', metadata, spec: references },
    { apiVersion, kind: 'AWSManagedCluster', metadata, spec: {} },
    { apiVersion: `${group}/v1beta2`, kind: 'AWSManagedControlPlane', metadata, spec },
  ];
}

async function settle(scenario, objects) {
  for (const object of objects.filter(({ kind }) =>
    /^AWS(Cluster|Machine|MachinePool|ManagedControlPlane)$/.test(kind),
  )) {
    await scenario.until(object, (live) => kstatus(live) === 'Current' && live.status !== undefined);
  }
  await scenario.quiet();
}

/** The rules by which kstatus, and so Flux and Helm, judge a kind that they do not know. */
function kstatus(object) {
  const { metadata, status } = object;
  if (metadata.deletionTimestamp) return 'Terminating';
  if ((status?.observedGeneration ?? metadata.generation) !== metadata.generation) return 'InProgress';
  return ['False', 'Unknown'].includes(condition(object, 'Ready')?.status) ? 'InProgress' : 'Current';
}

test.concurrent.for([
  { how: 'server-side, owners first', flags: ['--server-side'], objectsOf: manifest },
  { how: 'client-side, owners last', flags: [], objectsOf: (scenario) => manifest(scenario).toReversed() },
  { how: 'server-side, EKS', flags: ['--server-side'], objectsOf: (scenario) => eksManifest(scenario).toReversed() },
  { how: 'client-side, EKS', flags: [], objectsOf: eksManifest },
])('applying again changes nothing: $how', async ({ flags, objectsOf }, { scenario }) => {
  const objects = objectsOf(scenario);
  await kubectl(scenario, ['apply', ...flags], objects);
  await settle(scenario, objects);
  const state = async () => {
    const live = await Promise.all(objects.map((object) => scenario.kube.get(object)));
    return live.map(({ metadata: { generation, labels, finalizers }, spec }) => ({
      generation,
      labels,
      finalizers,
      spec,
    }));
  };
  const before = await state();
  scenario.forget();

  // Each of these fails on a conflict, and diff on a difference too.
  await kubectl(scenario, ['diff', ...flags], objects);
  await kubectl(scenario, ['apply', ...flags], objects.toReversed());
  await kubectl(scenario, ['apply', ...flags], objects);
  await scenario.quiet();
  expect(await state()).toEqual(before);
  expect(scenario.aws.counts({ write: true })).toEqual({});
  expect(scenario.kubeWrites()).toEqual([]);
});

test.concurrent("the manager adds to an applier's subnets, and owns only what it added", async ({ scenario }) => {
  const objects = manifest(scenario).slice(0, 3);
  const awsCluster = objects.at(-1);
  await kubectl(scenario, ['apply', '--server-side', '--field-manager=git'], objects);
  await settle(scenario, objects);

  const live = await scenario.kube.get(awsCluster);
  expect(live.spec.network.subnets).toMatchObject(subnetsIn(scenario.region));
  const owned = ({ fieldsV1 }) =>
    Object.keys(fieldsV1['f:spec']?.['f:network']?.['f:subnets']?.['k:{"id":"back"}'] ?? {});
  const [git, others] = [true, false].map((isGit) =>
    live.metadata.managedFields.filter(({ manager }) => (manager === 'git') === isGit).flatMap(owned),
  );
  expect(others).toContain('f:resourceID');
  expect(others.filter((field) => git.includes(field))).toEqual([]);

  scenario.forget();
  const extra = { id: 'extra', availabilityZone: `${scenario.region}a`, cidrBlock: '10.0.2.0/24' };
  const grown = merge(awsCluster, { spec: { network: { subnets: [extra, ...subnetsIn(scenario.region)] } } });
  await kubectl(scenario, ['apply', '--server-side', '--field-manager=git'], [grown]);
  await settle(scenario, objects);
  const ids = texts(await scenario.kube.get(awsCluster), 'spec.network.subnets.resourceID');
  expect(ids).toEqual([expect.any(String), ...texts(live, 'spec.network.subnets.resourceID')]);
  expect(scenario.aws.calls({ action: /^(Create|Delete)Subnet$/ })).toHaveLength(1);
  await kubectl(scenario, ['diff', '--server-side', '--field-manager=git'], [grown]);
});

test.concurrent('kstatus sees a cluster being built, ready, changed and deleted', async ({ scenario }) => {
  scenario.aws.configure({ natPending: untilFinished, natDeleting: untilFinished });
  const { cluster, awsCluster } = await scenario.cluster({
    spec: { network: { subnets: subnetsIn(scenario.region) } },
  });
  const reported = (object) => trees(object, 'status.conditions').length > 0;
  expect(kstatus(await scenario.until(awsCluster, reported))).toBe('InProgress');
  await scenario.condition(awsCluster, 'NatGatewaysReady', { reason: 'NatGatewaysCreationStarted' });
  await scenario.aws.finishWaits();
  await settle(scenario, [awsCluster]);

  const fault = scenario.aws.deny('CreateTags');
  expect(kstatus(await scenario.kube.patch(awsCluster, { spec: { additionalTags: { a: 'b' } } }))).toBe('InProgress');
  await scenario.until(awsCluster, ({ metadata, status }) => status.observedGeneration === metadata.generation);
  expect(kstatus(await scenario.kube.get(awsCluster))).toBe('InProgress');
  fault.remove();
  await settle(scenario, [awsCluster]);

  await scenario.kube.delete(cluster);
  await scenario.until(awsCluster, (object) => kstatus(object) === 'Terminating');
});
