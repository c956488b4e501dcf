import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { useSandbox } from './support/index.ts';

// No object here has an owner Cluster, so the controllers leave them alone.
const { test } = useSandbox();

const templates = join(import.meta.dirname, '../../../shared/data/capa-templates');
const groups = { AWSManagedControlPlane: 'controlplane' };

function manifest(scenario, kind, spec, metadata = {}) {
  const apiVersion = `${groups[kind] ?? 'infrastructure'}.cluster.x-k8s.io/v1beta2`;
  return { apiVersion, kind, metadata: { name: 'demo', namespace: scenario.namespace, ...metadata }, spec };
}

function kubectl({ sandbox }, command, ...items) {
  const args = [`--kubeconfig=${sandbox.apiServer.kubeconfig}`, ...command.split(' '), '--filename=-'];
  return new Promise((resolve) => {
    const child = execFile('kubectl', args, { env: sandbox.env }, (error, stdout, stderr) =>
      resolve({ ok: !error, stdout, stderr }),
    );
    child.stdin.end(items.map((item) => JSON.stringify(item)).join('\n'));
  });
}

const wrongMachine = {
  instanceType: 'm5.large',
  rootVolume: { type: 'io2', size: 100 },
  nonRootVolumes: Array(2).fill({ deviceName: '/dev/sdb', size: 100 }),
};

test.concurrent('kubectl apply shows every error with its path and cure', async ({ scenario }) => {
  const { ok, stderr } = await kubectl(
    scenario,
    'apply',
    manifest(scenario, 'AWSMachine', wrongMachine, { name: 'db' }),
  );
  expect(ok).toBe(false);
  expect(stderr.trim().split(/ *\n/)).toEqual([
    'The AWSMachine "db" is invalid:',
    '* spec.rootVolume.iops: Required value: type io2 needs a number of IOPS',
    '* spec.nonRootVolumes[1].deviceName: Duplicate value: "/dev/sdb": is already in this list; remove or rename one of them',
  ]);
});

test.concurrent(
  'a moved object that breaks rules is admitted with warnings, and can be let go',
  async ({ scenario }) => {
    const finalizers = ['awsmachine.infrastructure.cluster.x-k8s.io'];
    const machine = manifest(scenario, 'AWSMachine', wrongMachine, { finalizers });
    const { ok, stderr } = await kubectl(scenario, 'create', machine);
    expect([ok, stderr]).toEqual([true, expect.stringContaining('Warning: spec.rootVolume.iops: type io2 needs')]);
    await scenario.kube.patch(machine, { metadata: { finalizers: null } });
    await scenario.delete(machine);
  },
);

test.concurrent('the API server names unknown fields and values of the wrong type', async ({ scenario }) => {
  const create = (spec) => scenario.create(manifest(scenario, 'AWSCluster', spec));
  await expect(create({ network: { vpc: { cidr: 'a' } } })).rejects.toThrow('unknown field "spec.network.vpc.cidr"');
  await expect(create({ bastion: 'yes' })).rejects.toThrow('spec.bastion in body must be of type object');
  await expect(create({ network: [] })).rejects.toThrow('spec.network in body must be of type object');
});

test.concurrent.for(['apply', 'apply --server-side'])('%s twice changes nothing', async (command, { scenario }) => {
  const machine = { instanceType: 'm5.large' };
  const objects = Object.entries({
    AWSCluster: { region: 'eu-west-1' },
    AWSClusterTemplate: { template: { spec: {} } },
    AWSMachine: machine,
    AWSMachinePool: { awsLaunchTemplate: machine, defaultCoolDown: '0s', defaultInstanceWarmup: '90s' },
    AWSManagedControlPlane: { version: 'v1.33', bootstrapSelfManagedAddons: false },
    AWSManagedMachinePool: {},
    AWSFargateProfile: { clusterName: 'demo', selectors: [{ namespace: 'a' }] },
  }).map(([kind, spec]) => manifest(scenario, kind, spec));
  const specs = async () =>
    (await Promise.all(objects.map((object) => scenario.kube.get(object)))).map(({ metadata, spec }) => ({
      generation: metadata.generation,
      spec,
    }));

  expect(await kubectl(scenario, command, ...objects)).toMatchObject({ ok: true });
  const filledIn = { controlPlaneEndpoint: { host: 'api', port: 6443 }, network: { vpc: { id: 'vpc-1' } } };
  await scenario.kube.patch(objects[0], { spec: filledIn });
  const before = await specs();
  expect(before[4].spec).toMatchObject({
    eksClusterName: `${scenario.namespace}_demo`,
    bootstrapSelfManagedAddons: false,
  });

  expect(await kubectl(scenario, command, ...objects)).toMatchObject({ ok: true, stderr: '' });
  expect(await specs()).toEqual(before);
});

test.concurrent('a default gives way to an applied setting that conflicts with it', async ({ scenario }) => {
  const apply = (kind, spec) => scenario.kube.apply(manifest(scenario, kind, spec));
  for (const [kind, spec] of [
    ['AWSCluster', { bastion: { disableIngressRules: true } }],
    ['AWSManagedMachinePool', { updateConfig: { maxUnavailablePercentage: 10 } }],
  ]) {
    await apply(kind, {});
    const stored = await apply(kind, spec);
    expect(stored.spec).toEqual(expect.objectContaining(spec));
  }
});

test.concurrent('an object with a generated name gets its EKS name at the first update', async ({ scenario }) => {
  const pool = await scenario.create(manifest(scenario, 'AWSManagedMachinePool', {}, { name: '', generateName: 'p-' }));
  const updated = await scenario.kube.patch(pool, { metadata: { labels: { a: 'b' } } });
  expect(updated.spec.eksNodegroupName).toBe(`${scenario.namespace}_${pool.metadata.name}`);
});

test.concurrent('a template changes only in a ClusterClass dry run', async ({ scenario }) => {
  const annotations = { 'topology.cluster.x-k8s.io/dry-run': '' };
  const template = (instanceType, metadata) =>
    manifest(scenario, 'AWSMachineTemplate', { template: { spec: { instanceType } } }, metadata);
  await scenario.kube.apply(template('m5.large'), 'kubectl');
  const [dryRun, unmarked, real] = await Promise.all([
    kubectl(scenario, 'apply --server-side --dry-run=server', template('m6i.large', { annotations })),
    kubectl(scenario, 'apply --server-side --dry-run=server', template('m6i.large')),
    kubectl(scenario, 'apply --server-side', template('m6i.large', { annotations })),
  ]);
  expect(dryRun).toMatchObject({ ok: true });
  for (const { stderr } of [unmarked, real])
    expect(stderr).toMatch(/instanceType: Forbidden: is immutable; create a new/);
});

test.concurrent('v1beta3 gets the same defaults and rules', async ({ scenario }) => {
  const apiVersion = 'infrastructure.cluster.x-k8s.io/v1beta3';
  const create = (spec) => scenario.create({ ...manifest(scenario, 'AWSCluster', spec), apiVersion });
  await expect(create({ controlPlaneLoadBalancer: { loadBalancerType: 'elb' } })).rejects.toThrow(
    'Gateway Load Balancer',
  );
  expect((await create({})).spec.identityRef.name).toBe('default');
});

test.concurrent.for(['AWSCluster', 'AWSManagedControlPlane'])('a protected %s stays', async (kind, { scenario }) => {
  const annotations = { 'aws.cluster.x-k8s.io/deletion-protection': 'true' };
  const object = await scenario.create(manifest(scenario, kind, {}, { annotations }));
  await expect(scenario.kube.delete(object)).rejects.toThrow('is protected from deletion: remove the annotation');
  await scenario.kube.patch(object, {
    metadata: { annotations: { 'clusterctl.cluster.x-k8s.io/delete-for-move': '' } },
  });
  await scenario.delete(object);
});

test.skipIf(!existsSync(templates))(
  "every AWS and EKS object in CAPA's templates is admitted",
  async ({ scenario }) => {
    const valueOf = (name) => {
      if (name.endsWith('_ARN')) return 'arn:aws:iam::123456789012:role/demo';
      return name === 'KUBERNETES_VERSION' ? 'v1.33.0' : name.toLowerCase().replaceAll('_', '').slice(0, 20);
    };
    const objects = readdirSync(templates)
      .map((file) => readFileSync(join(templates, file), 'utf8'))
      .map((text) => text.replaceAll(/\$\{(\w+)(?::[=-]([^}]*))?}/g, (_, name, fallback) => fallback ?? valueOf(name)))
      .flatMap((text) => parseAllDocuments(text).map((document) => document.toJS()))
      .filter((object) => /^(AWS|EKS|Nodeadm)/.test(object?.kind));
    expect(objects.length).toBeGreaterThan(50);
    for (const object of objects) {
      const namespace = object.kind.endsWith('Identity') ? undefined : scenario.namespace;
      await scenario.kube.create({ ...object, metadata: { ...object.metadata, namespace } }, { dryRun: true });
    }
  },
);
