import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { installCrds } from '../../sandbox/kube/install.ts';
import { eventually } from '../../sandbox/wait.ts';
import { conversionDataAnnotation } from '../../webhooks/conversion/v1beta1.ts';
import { startBareApi } from './bare-api.ts';

let api, kube;

beforeAll(async () => {
  api = await startBareApi();
  kube = api.kube;
});
afterAll(() => api?.stop());

const crdOf = (kind) => api.crds().find(({ spec }) => spec.names.kind === kind);

function reference(kind, name, version) {
  const group = kind === 'AWSManagedControlPlane' ? 'controlplane' : 'infrastructure';
  return { apiVersion: `${group}.cluster.x-k8s.io/${version}`, kind, metadata: { namespace: 'default', name } };
}

function applyStatus(object, status, manager) {
  const path = `${kube.path(object)}/status?fieldManager=${manager}`;
  return kube.send('PATCH', path, { ...object, status }, 'application/apply-patch+yaml');
}

/** Stores an object while v1beta1 is the storage version, then upgrades the CRD to ours as clusterctl would. */
async function storeAsV1beta1(kind, spec, annotations) {
  const ours = crdOf(kind);
  const versions = [{ ...ours.spec.versions[0], served: true, storage: true }];
  await installCrds(kube, [{ ...ours, spec: { ...ours.spec, versions } }]);
  const old = reference(kind, 'old', 'v1beta1');
  await kube.create({ ...old, metadata: { ...old.metadata, annotations }, spec });
  const upgraded = await kube.patch(ours, ours);
  expect(upgraded.status.storedVersions).toEqual(['v1beta1', 'v1beta2']);
  return eventually(() => kube.get(reference(kind, 'old', 'v1beta2')));
}

describe('an object stored as v1beta1', () => {
  it('opens with the fields that its annotation saved, and can be applied to', async () => {
    const saved = {
      controlPlaneLoadBalancer: { loadBalancerType: 'nlb', name: 'stale' },
      network: { subnets: [{ id: 'a', resourceID: 'subnet-1' }] },
    };
    const opened = await storeAsV1beta1(
      'AWSCluster',
      { region: 'eu-west-1', controlPlaneLoadBalancer: { name: 'api' }, network: { subnets: [{ id: 'a' }, {}] } },
      { [conversionDataAnnotation]: JSON.stringify({ spec: saved }) },
    );
    expect(opened.metadata.annotations).toBeUndefined();
    expect(opened.spec).toMatchObject({
      region: 'eu-west-1',
      controlPlaneLoadBalancer: { loadBalancerType: 'nlb', name: 'api' },
      network: { subnets: [{ id: 'a', resourceID: 'subnet-1' }, { id: 'private-subnet-1' }] },
    });
    await expect(kube.get(reference('AWSCluster', 'old', 'v1beta1'))).rejects.toMatchObject({ code: 404 });

    const applied = await kube.apply({ ...reference('AWSCluster', 'old', 'v1beta3'), spec: { sshKeyName: 'key' } });
    expect(applied.spec).toMatchObject({ ...opened.spec, sshKeyName: 'key' });
  });

  it('opens with renamed fields, and keeps them through a write', async () => {
    const opened = await storeAsV1beta1('AWSManagedControlPlane', { disableVPCCNI: true });
    expect(opened.spec.vpcCni).toEqual({ disable: true });
    const patched = await kube.patch(opened, { spec: { region: 'eu-west-1' } });
    expect(patched.spec).toMatchObject({ region: 'eu-west-1', vpcCni: { disable: true } });
    expect(patched.spec).not.toHaveProperty('disableVPCCNI');
  });
});

describe('v1beta3', () => {
  const both = (name) => ['v1beta2', 'v1beta3'].map((version) => reference('AWSManagedCluster', name, version));
  const map = { a: { controlPlane: true }, b: {} };
  const list = [{ name: 'a', controlPlane: true }, { name: 'b' }];

  beforeAll(() => installCrds(kube, [crdOf('AWSManagedCluster')]));

  it("shows an outside manager's status as the contract wants, and writes through it leave that status alone", async () => {
    const [stored, served] = both('external');
    await kube.create({ ...stored, spec: {} });
    const status = { ready: true, failureDomains: map };
    await kube.patchStatus(stored, status);
    const read = await kube.get(served);
    expect(read.status).toEqual({ ready: true, initialization: { provisioned: true }, failureDomains: list });

    const unchanged = JSON.parse(await kube.send('PUT', kube.path(served), read));
    expect(unchanged.metadata.resourceVersion).toBe(read.metadata.resourceVersion);
    await kube.patch(served, { metadata: { labels: { patched: 'yes' } } });
    await kube.apply({ ...served, metadata: { ...served.metadata, annotations: { applied: 'yes' } } });
    await kube.apply({ ...served, spec: { controlPlaneEndpoint: { port: 443 } } });
    await kube.patchStatus(served, { observedGeneration: 2 });

    const after = await kube.get(stored);
    expect(after.status).toEqual({ ...status, observedGeneration: 2 });
    expect(after.metadata.labels).toEqual({ patched: 'yes' });
    expect(after.metadata.annotations).toBeUndefined();
  });

  it('lets managers in both versions share the failure domains under server-side apply', async () => {
    const [stored, served] = both('shared');
    await kube.create({ ...stored, spec: {} });
    await applyStatus(stored, { ready: true, failureDomains: { a: map.a } }, 'old');
    await applyStatus(served, { failureDomains: [{ name: 'b' }, { name: 'c' }] }, 'new');
    await applyStatus(served, { failureDomains: [{ name: 'b' }] }, 'new');
    expect((await kube.get(stored)).status).toEqual({ ready: true, failureDomains: map });

    const contested = applyStatus(served, { failureDomains: [{ name: 'a', controlPlane: false }] }, 'new');
    await expect(contested).rejects.toMatchObject({ code: 409 });
    await applyStatus(stored, { ready: true }, 'old');
    expect((await kube.get(served)).status.failureDomains).toEqual([{ name: 'b' }]);
  });

  it('stores an initialization that is written through it', async () => {
    const [stored, served] = both('contract');
    await kube.create({ ...served, spec: {} });
    await kube.patchStatus(served, { initialization: { provisioned: true }, failureDomains: list });
    expect((await kube.get(stored)).status).toMatchObject({
      initialization: { provisioned: true },
      failureDomains: map,
    });
  });
});
