import { beforeAll, expect } from 'vitest';
import { defaultsAnnotation, journalAnnotation, ownerIdAnnotation } from '../../api/annotations.ts';
import { merge } from '../../sandbox/tree.ts';
import { createProfile, readyNodePool, settled } from './support/eks-nodes.ts';
import { readyEks } from './support/eks.ts';
import { eventually, useSandbox } from './support/index.ts';
import { kubectl } from './support/kubectl.ts';
import { launch, readyCluster } from './support/machines.ts';
import { countKinds, expectEmptyAfterDeleting } from './support/network.ts';
import { Pool } from './support/pools.ts';

const harness = useSandbox({ manager: { flags: ['--feature-gates=EKSFargate=true,EKSEnableIAM=true'] } });
const { test } = harness;
beforeAll(() => harness.sandbox().eks.share());

/** Collects the manifests of the provider's objects as the scenario creates them. */
function recordManifests(scenario) {
  const manifests = [];
  const create = scenario.create.bind(scenario);
  scenario.create = (object) => {
    const ownsResources = object.kind.startsWith('AWS') && object.kind !== 'AWSManagedCluster';
    if (ownsResources) manifests.push(merge(object, { metadata: { namespace: scenario.namespace } }));
    return create(object);
  };
  return manifests;
}

function essentials({ metadata: { generation, annotations, labels, finalizers, ownerReferences }, spec }) {
  return { generation, annotations, labels, finalizers, ownerReferences, spec };
}

async function stateOf({ kube }, manifests) {
  return (await Promise.all(manifests.map((each) => kube.get(each)))).map(essentials);
}

/** Judged by the API server's own reply, before any controller could repair the object. */
async function expectReplaceChangesNothing(scenario, manifests) {
  const before = await stateOf(scenario, manifests);
  const replies = [];
  for (const each of manifests) replies.push(JSON.parse(await kubectl(scenario, ['replace', '--output=json'], [each])));
  expect(replies.map(essentials)).toEqual(before);
}

test.concurrent(
  'replacing a cluster, a machine and a pool with their manifests changes nothing',
  async ({ scenario }) => {
    const manifests = recordManifests(scenario);
    await readyCluster(scenario);
    await Promise.all([
      launch(scenario, 'first', { controlPlane: true, spec: { additionalTags: { a: 'b' } } }),
      new Pool(scenario, 'pool').start(),
    ]);
    await scenario.quiet();
    scenario.forget();
    await expectReplaceChangesNothing(scenario, manifests);
    const [awsCluster] = manifests;
    await expectReplaceChangesNothing(scenario, [
      { ...awsCluster, apiVersion: awsCluster.apiVersion.replace(/2$/, '3') },
    ]);
    await scenario.quiet();
    expect([scenario.aws.writes(), scenario.kubeWrites()]).toEqual([[], []]);
  },
);

test.concurrent('so does replacing a control plane, a node group and a Fargate profile', async ({ scenario }) => {
  const manifests = recordManifests(scenario);
  const eks = await readyEks(scenario);
  await Promise.all([readyNodePool(scenario, eks, 'nodes'), settled(scenario, await createProfile(scenario, 'jobs'))]);
  await eks.settled();
  await scenario.quiet();
  scenario.forget();
  await expectReplaceChangesNothing(scenario, manifests);
  await scenario.quiet();
  expect(scenario.aws.writes()).toEqual([]);
});

test.concurrent('a cluster that is replaced while its VPC is being made gets one network', async ({ scenario }) => {
  const manifests = recordManifests(scenario);
  const replaced = Promise.withResolvers();
  scenario.aws.afterEffect('CreateVpc', () => replaced.promise);
  const { cluster, awsCluster } = await scenario.cluster({
    spec: { network: { vpc: { availabilityZoneUsageLimit: 1 } } },
  });
  await eventually(() => scenario.aws.calls('CreateVpc').length > 0);
  const { annotations, finalizers, ownerReferences } = (await scenario.kube.get(awsCluster)).metadata;
  const { metadata } = JSON.parse(await kubectl(scenario, ['replace', '--output=json'], manifests));
  replaced.resolve();
  expect(metadata).toMatchObject({ finalizers, ownerReferences });
  expect(metadata.annotations[ownerIdAnnotation]).toBe(annotations[ownerIdAnnotation]);
  await scenario.ready(awsCluster);
  expect(await countKinds(scenario)).toMatchObject({ vpc: 1, subnet: 2 });
  await expectEmptyAfterDeleting(scenario, cluster);
});

/** No Machine of this name exists, so the manager leaves the object alone. */
async function storedMachine(scenario, annotations) {
  const manifest = {
    ...{
      apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2',
      kind: 'AWSMachine',
      spec: { instanceType: 't3.large' },
    },
    metadata: { name: 'worker', namespace: scenario.namespace },
  };
  const metadata = {
    annotations,
    labels: { 'cluster.x-k8s.io/cluster-name': 'test' },
    finalizers: ['awsmachine.infrastructure.cluster.x-k8s.io'],
    ownerReferences: [{ apiVersion: 'cluster.x-k8s.io/v1beta2', kind: 'Machine', name: 'worker', uid: 'u' }],
  };
  await scenario.create(merge(manifest, { metadata, spec: { providerID: 'aws:///a/i-1', instanceID: 'i-1' } }));
  return manifest;
}

const ownerAnnotations = { [ownerIdAnnotation]: 'id', [journalAnnotation]: '{}', [defaultsAnnotation]: 'capa' };

test.concurrent.for([
  ['that only CAPA has touched', { 'sigs.k8s.io/cluster-api-provider-aws-last-applied-tags': '{"a":"b"}' }],
  ['that was taken over', ownerAnnotations],
])('a machine %s survives a replace, and can still lose its finalizer', async ([, annotations], { scenario }) => {
  const machine = await storedMachine(scenario, annotations);
  await expectReplaceChangesNothing(scenario, [machine]);
  await expect(kubectl(scenario, ['replace', '--warnings-as-errors'], [machine])).rejects.toThrow(
    /kept as stored.*spec\.providerID/,
  );
  const { metadata } = await scenario.kube.patch(machine, { metadata: { finalizers: null } });
  expect([metadata.finalizers, metadata.annotations]).toEqual([undefined, annotations]);
});

test.concurrent('the defaults annotation can be removed, and the owner id changed', async ({ scenario }) => {
  const machine = await storedMachine(scenario, ownerAnnotations);
  const annotations = { [defaultsAnnotation]: null, [ownerIdAnnotation]: 'another' };
  expect((await scenario.kube.patch(machine, { metadata: { annotations } })).metadata.annotations).toEqual({
    [ownerIdAnnotation]: 'another',
    [journalAnnotation]: '{}',
  });
});

test.concurrent('the requests with which clusterctl move ends remove the object', async ({ scenario }) => {
  const { kube } = scenario;
  const machine = await storedMachine(scenario, ownerAnnotations);
  const value = { 'clusterctl.cluster.x-k8s.io/delete-for-move': '' };
  const patch = [{ op: 'add', path: '/metadata/annotations', value }];
  await kube.send('PATCH', kube.path(machine), patch, 'application/json-patch+json');
  await kube.delete(machine);
  expect((await kube.get(machine)).metadata.annotations).toEqual(value);
  await kube.patch(machine, { metadata: { finalizers: [] } });
  expect(await kube.find(machine)).toBeUndefined();
});
