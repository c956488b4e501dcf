import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { crds } from '../../api/crds.ts';
import { eventually } from '../../sandbox/wait.ts';
import { crdOf } from '../../scripts/generate/crd.ts';
import { crdFolder, startBareApi } from './bare-api.ts';

let api;

beforeAll(async () => {
  api = await startBareApi();
  // Client-side, which copies each CRD into an annotation of limited size.
  await api.kubectl('apply', '-f', crdFolder);
  await api.kubectl('wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all');
});
afterAll(() => api?.stop());

const object = (group, kind, name, spec) => ({
  apiVersion: `${group}.cluster.x-k8s.io/v1beta2`,
  kind,
  metadata: { namespace: 'default', name },
  spec,
});
const machine = (name, spec) => object('infrastructure', 'AWSMachine', name, { instanceType: 't3.large', ...spec });

describe('the CRDs', () => {
  it('reach the API server as they were generated', async () => {
    const installed = await api.kube.list('CustomResourceDefinition');
    expect(installed).toHaveLength(20);
    for (const { metadata, spec } of crds.map(crdOf)) {
      const crd = installed.find((candidate) => candidate.metadata.name === metadata.name);
      expect(crd.spec.versions).toEqual(spec.versions);
      expect(crd.status.acceptedNames).toEqual(spec.names);
    }
  });

  it('fill in defaults only inside the blocks that are given', async () => {
    const { spec } = await api.kube.create(
      machine('defaults', { instanceMetadataOptions: { httpTokens: 'required' } }),
    );
    expect(spec.instanceMetadataOptions).toMatchObject({ httpTokens: 'required', httpPutResponseHopLimit: 1 });
    expect(Object.keys(spec).sort()).toEqual(['hostAffinity', 'instanceMetadataOptions', 'instanceType']);
  });

  it.each([
    [{ instanceTyp: 'x' }, 'unknown field "spec.instanceTyp"'],
    [{ rootVolume: { size: 4 } }, 'spec.rootVolume.size'],
    [{ tenancy: 'shared' }, 'spec.tenancy: Unsupported value'],
    [{ capacityReservationId: 'cr-1', spotMarketOptions: {} }, 'remove capacityReservationId or spotMarketOptions'],
  ])('refuse %j', async (spec, message) => {
    await expect(api.kube.create(machine('refused', spec))).rejects.toThrow(message);
  });

  it('keep free-form content, and tell a null list from an empty one', async () => {
    const kubelet = { config: { maxPods: 110, evictionHard: { 'memory.available': '5%' } } };
    const config = await api.kube.create(object('bootstrap', 'NodeadmConfig', 'free', { kubelet }));
    expect(config.spec).toEqual({ kubelet });
    for (const list of [null, []]) {
      const identity = object('infrastructure', 'AWSClusterControllerIdentity', '', { allowedNamespaces: { list } });
      const { spec } = await api.kube.create({ ...identity, metadata: { name: 'default' } }, { dryRun: true });
      expect(spec.allowedNamespaces).toEqual({ list });
    }
  });

  it.each(crds.filter(({ status }) => status?.shape.ready))(
    'show the Ready condition of $resource.kind, with its reason beside it',
    async ({ resource: { group, kind, plural } }) => {
      const spec =
        {
          AWSMachine: { instanceType: 't3.large' },
          AWSFargateProfile: { clusterName: 'test' },
          AWSMachinePool: { awsLaunchTemplate: {} },
        }[kind] ?? {};
      const created = await api.kube.create(object(group.split('.')[0], kind, 'broken', spec));
      const conditions = [
        { type: 'Ready', status: 'False', reason: 'Broke', lastTransitionTime: '2027-01-01T00:00:00Z' },
      ];
      await api.kube.patchStatus(created, { ready: true, conditions });
      expect(await api.kubectl('get', `${plural}.v1beta2.${group}`, 'broken')).toMatch(
        /READY\s+REASON.*\nbroken\s+False\s+Broke/,
      );
    },
  );

  it('give kubectl short names, columns and explanations', async () => {
    const created = await api.kube.create(machine('shown'));
    const lastTransitionTime = '2027-01-01T00:00:00Z';
    const conditions = [{ type: 'Ready', status: 'False', reason: 'InstanceNotReady', lastTransitionTime }];
    await api.kube.patchStatus(created, { ready: true, instanceState: 'pending', conditions });
    expect(await api.kubectl('get', 'awsm', 'shown')).toMatch(/shown\s+False\s+InstanceNotReady\s+pending/);
    const explained = await eventually(() => api.kubectl('explain', 'awsmachine.spec.rootVolume.size'));
    expect(explained).toContain('The size in GiB');
  });
});
