import { describe, expect, it } from 'vitest';
import { crds } from '../../api/crds.ts';
import { maxDepth, maxEntries } from '../../api/sizes.ts';
import { objectOf, review } from '../../test/support/admission.ts';
import { hooks, webhookRoutes } from '../index.ts';

const wrong = { rootVolume: { type: 'io1', size: 20_000 } };

it("validates every kind, on CAPA's paths", () => {
  const validated = hooks.filter(({ type }) => type === 'validating').map(({ kind }) => kind);
  expect(validated.sort()).toEqual(crds.map(({ resource }) => resource.kind).sort());
  expect([...webhookRoutes({ gates: {} }).keys()]).toEqual(
    expect.arrayContaining([
      '/convert',
      '/mutate-bootstrap-cluster-x-k8s-io-v1beta2-eksconfig',
      '/validate-controlplane-cluster-x-k8s-io-v1beta2-awsmanagedcontrolplane',
      ...hooks.map(({ path }) => path),
    ]),
  );
});

it('reports all errors at once as an Invalid status', () => {
  const causes = [
    {
      reason: 'FieldValueInvalid',
      field: 'spec.rootVolume.size',
      message: 'Invalid value: 20000: must be from 4 to 16384 GiB for type io1',
    },
    {
      reason: 'FieldValueRequired',
      field: 'spec.rootVolume.iops',
      message: 'Required value: type io1 needs a number of IOPS',
    },
  ];
  expect(review(objectOf('AWSMachine', wrong)).status).toEqual({
    status: 'Failure',
    code: 422,
    reason: 'Invalid',
    message: expect.stringMatching(
      /^AWSMachine\.infrastructure\.cluster\.x-k8s\.io "demo" is invalid: \[spec.*size.*iops/,
    ),
    details: { group: 'infrastructure.cluster.x-k8s.io', kind: 'AWSMachine', name: 'demo', causes },
  });
});

it.each([null, {}, { request: { uid: 'a' } }, { request: { uid: 'a', object: 7 } }])('refuses the body %j', (body) => {
  const { response } = webhookRoutes({ gates: {} }).get(hooks[0].path)(body);
  expect(response).toMatchObject({ allowed: false, status: { code: 400 } });
});

it('leaves a field of the wrong type to the schema check', () => {
  const request = { uid: 'a', operation: 'CREATE', object: objectOf('AWSCluster', { bastion: 'yes' }) };
  expect(webhookRoutes({ gates: {} }).get(hooks[0].path)({ request }).response).toEqual({ uid: 'a', allowed: true });
});

describe('size', () => {
  const withSubnets = (length) =>
    objectOf('AWSCluster', {
      network: {
        subnets: Array.from({ length }, (_, id) => ({ id: `${id}`, cidrBlock: '10.0.0.0/24', isPublic: true })),
      },
    });

  it('past the limit is the only error', () => {
    expect(review(withSubnets(maxEntries + 1)).errors).toEqual(['network.subnets']);
  });

  const withRules = (length, metadata) => {
    const rule = { description: 'a', protocol: 'tcp', fromPort: 1, toPort: 1, cidrBlocks: Array(1000).fill('x') };
    return objectOf('AWSCluster', { network: { additionalNodeIngressRules: Array(length).fill(rule) } }, metadata);
  };
  const finalizers = ['awscluster.infrastructure.cluster.x-k8s.io'];

  it.each([{}, { finalizers }])('counts over all lists, also with the metadata %j', (metadata) => {
    const { status, object } = review(withRules(700, metadata));
    expect(status.message).toMatch(/is invalid: spec: Invalid value: must have at most 50000 values in all$/);
    expect(object.spec.identityRef).toBeUndefined();
  });

  it('does not trap an object that is stored already', () => {
    const stored = withRules(60, { finalizers });
    expect(review(withRules(60), stored).allowed).toBe(true);
    expect(review(withRules(61), stored).errors).toEqual(['spec']);
    expect(review(withRules(0), stored).allowed).toBe(true);
  });

  it('bounds the depth of free-form settings, but not their lists', () => {
    const withConfig = (config) => review(objectOf('NodeadmConfig', { kubelet: { config } })).errors;
    expect(withConfig({ list: Array(2 * maxEntries).fill(1) })).toEqual([]);
    expect(withConfig(JSON.parse(`${'{"a":'.repeat(maxDepth)}1${'}'.repeat(maxDepth)}`))).toEqual(['spec']);
  });

  it('of the answer is bounded', () => {
    const { causes } = review(withSubnets(maxEntries)).status.details;
    expect([causes.length, causes.at(-1).message]).toEqual([101, '899 more errors']);
  });
});

describe('a create that breaks a rule', () => {
  const owner = (kind) => ({ ownerReferences: [{ kind, name: 'a' }] });

  it.each([
    ['AWSMachine', { finalizers: ['awsmachine.infrastructure.cluster.x-k8s.io'] }, {}],
    ['AWSMachine', {}, { providerID: 'aws:///a/i-1' }],
    ['AWSMachine', { annotations: { 'cluster.x-k8s.io/cloned-from-name': 'a' } }, {}],
    ['AWSMachineTemplate', owner('ClusterClass'), {}],
    ['AWSMachineTemplate', { managedFields: [{ manager: 'clusterctl' }] }, {}],
  ])('only warns for an %s with %j %j', (kind, metadata, spec) => {
    const { allowed, warned } = review(objectOf(kind, { ...wrong, ...spec }, metadata));
    expect([allowed, warned]).toEqual([true, ['rootVolume.size', 'rootVolume.iops']]);
  });

  it.each([
    ['AWSMachine', { finalizers: ['example.com/backup'], ...owner('MachineSet') }],
    ['AWSMachineTemplate', { ...owner('Cluster'), labels: { 'topology.cluster.x-k8s.io/owned': '' } }],
  ])('is refused for an %s with %j', (kind, metadata) => {
    expect(review(objectOf(kind, wrong, metadata)).allowed).toBe(false);
  });
});

it.each([
  ['AWSMachineTemplate', true, true, true],
  ['AWSClusterTemplate', true, true, true],
  ['AWSMachineTemplate', false, true, false],
  ['AWSMachineTemplate', true, false, false],
  ['AWSMachine', true, true, false],
])('a change of an %s, dry run %s, annotated %s, is allowed: %s', (kind, dryRun, annotated, allowed) => {
  const annotations = annotated ? { 'topology.cluster.x-k8s.io/dry-run': '' } : {};
  const changed = objectOf(kind, { sshKeyName: 'b' }, { annotations });
  expect(review(changed, objectOf(kind, { sshKeyName: 'a' }), { dryRun }).allowed).toBe(allowed);
});

describe.each(['AWSCluster', 'AWSManagedControlPlane', 'AWSMachinePool', 'AWSManagedMachinePool', 'AWSFargateProfile'])(
  'deleting an %s',
  (kind) => {
    const protection = 'aws.cluster.x-k8s.io/deletion-protection';

    it.each([
      [undefined, true],
      [{ [protection]: 'false' }, true],
      [{ [protection]: 'true' }, false],
      [{ [protection]: 'true', 'clusterctl.cluster.x-k8s.io/delete-for-move': '' }, true],
    ])('annotated %j is allowed: %s', (annotations, allowed) => {
      expect(review(null, objectOf(kind, {}, { annotations })).allowed).toBe(allowed);
    });
  },
);
