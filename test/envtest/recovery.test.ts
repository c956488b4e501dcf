// The routes of docs/recovery.md, for a cluster with machines and a pool.
import { expect } from 'vitest';
import { resourceIds } from '../support/takeover.ts';
import {
  adoptAnnotation,
  allReady,
  awsWrites,
  backUp,
  journalAnnotation,
  loseAll,
  manifestsOf,
  ownerIdAnnotation,
  restore,
  withoutAnnotations,
} from './support/backups.ts';
import { securityGroup } from './support/balancers.ts';
import { capaBalancer, capaGroup, capaGroups, capaInstance, capaNetwork } from './support/capa.ts';
import { condition, eventually, holdBootstrapAnnotation, type Scenario, useSandbox } from './support/index.ts';
import { lose } from './support/loss.ts';
import { launch, liveInstances, readyCluster, storedData } from './support/machines.ts';
import { borrowedVpc, routesOf, rulesOf, tagsOf } from './support/network.ts';
import { Pool } from './support/pools.ts';

const { test } = useSandbox({ manager: { flags: ['--feature-gates=EventBridgeInstanceState=true'] } });
const defaultsAnnotation = 'capstan.cluster.x-k8s.io/defaults';
const ssh = { description: 'SSH for all', protocol: 'tcp', fromPort: 22, toPort: 22, cidrBlocks: ['0.0.0.0/0'] };
const refs = (scenario: Scenario) => ({
  cluster: scenario.ref('Cluster', 'test'),
  awsCluster: scenario.ref('AWSCluster', 'test'),
});

async function fleet(scenario: Scenario, spec = {}) {
  await readyCluster(scenario, spec);
  await Promise.all([
    launch(scenario, 'first', { controlPlane: true }),
    new Pool(scenario, 'pool').start({ replicas: 1 }),
  ]);
  await scenario.quiet();
}

async function expectWhole(scenario: Scenario, objects, before, left = []) {
  await allReady(scenario, objects);
  await scenario.quiet();
  expect(awsWrites(scenario)).toEqual([]);
  expect(await resourceIds(scenario.aws)).toEqual(before);
  await scenario.delete(refs(scenario).cluster);
  await scenario.aws.finishWaits();
  expect(await resourceIds(scenario.aws)).toEqual(left);
}

test.concurrent.for([
  ['a current backup', (backup) => backup],
  ["a backup without Capstan's annotations", withoutAnnotations],
] as const)('%s comes back with no write to AWS', async ([, edit], { scenario }) => {
  await fleet(scenario);
  const [backup, before] = [await backUp(scenario), await resourceIds(scenario.aws)];
  await loseAll(scenario);
  const objects = await restore(scenario, edit(backup));
  await allReady(scenario, objects);
  for (const object of objects) {
    const { annotations } = (await scenario.kube.get(object)).metadata;
    const original = backup.find(
      ({ kind, metadata }) => kind === object.kind && metadata.name === object.metadata.name,
    );
    expect(annotations[ownerIdAnnotation]).toBe(original.metadata.annotations[ownerIdAnnotation]);
    // A restored finalizer must not pass for CAPA's, whose defaults open the node ports to all.
    expect(annotations[defaultsAnnotation]).toBeUndefined();
  }
  await expectWhole(scenario, objects, before);
});

test.concurrent.for(['its own', 'a borrowed'])(
  'a rebuild from Git in %s VPC stops until it is told to adopt',
  async (which, { scenario }) => {
    const spec = which === 'its own' ? {} : { network: (await borrowedVpc(scenario)).network };
    const borrowed = await resourceIds(scenario.aws);
    const manifests = await manifestsOf(scenario, () => fleet(scenario, spec));
    const before = await resourceIds(scenario.aws);
    const { cluster, awsCluster } = refs(scenario);
    const stopped = {
      status: 'False',
      reason: 'NeedsAdoption',
      message: expect.stringContaining(`${adoptAnnotation} to "true"`),
    };

    // It may be a second management cluster, so deleting it must touch nothing.
    await loseAll(scenario);
    await restore(scenario, manifests);
    await scenario.condition(awsCluster, 'Ready', stopped);
    await scenario.condition(scenario.ref('AWSMachinePool', 'pool'), 'Ready', stopped);
    await scenario.delete(cluster);
    expect(awsWrites(scenario)).toEqual([]);

    await scenario.kube.delete(scenario.ref('Secret', 'pool'));
    const objects = await restore(scenario, manifests);
    await scenario.condition(awsCluster, 'Ready', stopped);
    await scenario.kube.patch(cluster, { metadata: { annotations: { [adoptAnnotation]: 'true' } } });
    await allReady(scenario, objects);
    await scenario.quiet();
    // The rule that lists the instances is empty for a moment.
    expect(awsWrites(scenario).filter((action) => action !== 'PutRule')).toEqual([]);
    scenario.forget();
    await expectWhole(scenario, objects, before, borrowed);
  },
);

test.concurrent(
  'a Cluster whose AWSCluster comes back under another name builds no second network',
  async ({ scenario }) => {
    const manifests = await manifestsOf(scenario, () => readyCluster(scenario));
    await loseAll(scenario);
    const renamed = JSON.parse(JSON.stringify(manifests));
    renamed[0].metadata.name = renamed[1].spec.infrastructureRef.name = 'test-x7k2p';
    const [awsCluster] = await restore(scenario, renamed);
    await scenario.condition(awsCluster, 'Ready', {
      reason: 'NeedsAdoption',
      message: expect.stringContaining('capstan adopt'),
    });
    await scenario.delete(refs(scenario).cluster);
    expect(awsWrites(scenario)).toEqual([]);
  },
);

test.concurrent('of two networks at one address, the spec has to name one', async ({ scenario }) => {
  const manifests = await manifestsOf(scenario, () => readyCluster(scenario));
  const { cluster, awsCluster } = refs(scenario);
  const { id } = (await scenario.kube.get(awsCluster)).spec.network.vpc;
  await loseAll(scenario);
  const Tags = [{ Key: 'capstan:owner-id', Value: `earlier@${scenario.namespace}/AWSCluster/test` }];
  const { Vpc } = await scenario.aws.ec2.createVpc({
    CidrBlock: '10.0.0.0/16',
    TagSpecifications: [{ ResourceType: 'vpc', Tags }],
  });
  await restore(scenario, manifests);
  await scenario.condition(awsCluster, 'Ready', { reason: 'AmbiguousOwnership', message: expect.stringContaining(id) });
  await scenario.kube.patch(awsCluster, { spec: { network: { vpc: { id } } } });
  await scenario.condition(awsCluster, 'Ready');
  await scenario.delete(cluster);
  expect((await scenario.aws.inventory()).map(({ id }) => id)).toEqual([Vpc.VpcId]);
});

test.concurrent(
  'an old backup takes the instance, revokes the rule and removes what came after it',
  async ({ scenario }) => {
    const { cluster, awsCluster } = refs(scenario);
    const { spec } = await readyCluster(scenario);
    const held = {
      owner: { metadata: { annotations: { [holdBootstrapAnnotation]: '' } } },
      spec: { cloudInit: { insecureSkipSecretsManager: true } },
    };
    const { machine, awsMachine } = await scenario.machine('worker', held);
    const backup = await backUp(scenario);
    const release = () =>
      scenario.kube.patch(machine, { metadata: { annotations: { [holdBootstrapAnnotation]: null } } });
    await release();
    const { providerID } = (await scenario.ready(awsMachine)).spec;
    const s3Bucket = { name: `cluster-api-provider-aws-${scenario.namespace}`, presignedURLDuration: '1h' };
    await scenario.kube.patch(awsCluster, {
      spec: {
        s3Bucket,
        serviceAccountIssuer: {},
        bastion: { enabled: true },
        network: { additionalNodeIngressRules: [ssh] },
      },
    });
    await scenario.condition(awsCluster, 'OIDCProviderReady');
    await scenario.quiet();
    const rules = () => rulesOf(scenario, spec.network.vpc.id, 'test-node');
    const [group] = (
      await scenario.aws.ec2.describeSecurityGroups({ Filters: [{ Name: 'group-name', Values: ['test-node'] }] })
    ).SecurityGroups;
    await scenario.aws.ec2.authorizeSecurityGroupIngress({
      GroupId: group.GroupId,
      IpPermissions: [
        {
          IpProtocol: 'tcp',
          FromPort: 22,
          ToPort: 22,
          IpRanges: [{ CidrIp: '192.0.2.0/24', Description: 'SSH for all' }],
        },
      ],
    });
    expect(await rules()).toContain('tcp 22 0.0.0.0/0');
    const { providerARN } = (await scenario.kube.get(awsCluster)).status.serviceAccountIssuer;

    await loseAll(scenario);
    const objects = await restore(scenario, backup);
    await release();
    await allReady(scenario, objects);
    expect((await scenario.kube.get(awsMachine)).spec.providerID).toBe(providerID);
    expect(scenario.aws.calls('RunInstances')).toEqual([]);
    expect((await rules()).filter((rule) => rule.startsWith('tcp 22'))).toEqual(['tcp 22 192.0.2.0/24']);
    await eventually(async () => expect(await liveInstances(scenario)).toHaveLength(1));

    await scenario.delete(cluster);
    await scenario.aws.finishWaits();
    expect(await resourceIds(scenario.aws)).toEqual([]);
    const everywhere = await scenario.sandbox.aws.inventory();
    expect(
      everywhere.filter(
        ({ id, name, tags }) =>
          [id, name].includes(providerARN) ||
          name === s3Bucket.name ||
          tags?.['capstan:owner-id']?.includes(`@${scenario.namespace}/`),
      ),
    ).toEqual([]);
  },
);

test.concurrent(
  'an old backup takes away the routes and groups that were added after it, and no others',
  async ({ scenario }) => {
    const { ec2, elbv2 } = scenario.aws;
    const { awsCluster } = refs(scenario);
    const { vpc, subnets } = (await readyCluster(scenario)).spec.network;
    const { resourceID, routeTableId: RouteTableId } = subnets.find(({ isPublic }) => !isPublic);
    const backup = await backUp(scenario);
    const { TransitGatewayId } = (await ec2.createTransitGateway({})).TransitGateway;
    const added = await securityGroup(scenario, vpc.id, 'added');
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '172.17.0.0/16', TransitGatewayId });
    const state = async () => [
      await routesOf(scenario, resourceID),
      (await elbv2.describeLoadBalancers({})).LoadBalancers[0].SecurityGroups,
    ];
    const before = await state();
    await scenario.kube.patch(awsCluster, {
      spec: {
        network: { additionalRoutes: [{ destination: '172.16.0.0/16', transitGatewayId: TransitGatewayId }] },
        controlPlaneLoadBalancer: { additionalSecurityGroups: [added] },
      },
    });
    await eventually(async () => expect(JSON.stringify(await state())).toMatch(new RegExp(`172.16.*${added}`)));
    await scenario.quiet();

    await loseAll(scenario);
    await allReady(scenario, await restore(scenario, backup));
    expect(await state()).toEqual(before);
    expect(JSON.stringify(await scenario.aws.inventory())).not.toContain('capstan:added');
  },
);

/** Takes the addresses out of the owner tags, as the first release wrote them. */
async function toFormat1({ aws }: Scenario) {
  for (const { kind, id, tags } of await aws.inventory()) {
    const [Key, Value] = ['capstan:owner-id', tags['capstan:owner-id']?.split(/[+@]/)[0]];
    if (!Value || kind === 'secret') continue;
    if (kind === 'auto-scaling-group')
      await aws.autoScaling.createOrUpdateTags({
        Tags: [{ ResourceId: id, ResourceType: kind, Key, Value, PropagateAtLaunch: false }],
      });
    else if (id.startsWith('arn:')) await aws.elbv2.addTags({ ResourceArns: [id], Tags: [{ Key, Value }] });
    else await aws.ec2.createTags({ Resources: [id], Tags: [{ Key, Value }] });
  }
  const { LaunchTemplateId, Tags } = (await aws.ec2.describeLaunchTemplates({})).LaunchTemplates[0];
  await aws.ec2.createTags({
    Resources: [LaunchTemplateId],
    Tags: Tags.map(({ Key, Value }) => ({ Key, Value: Value.split(/[+@]/)[0] })),
  });
}

/** A restore onto such tags only adds the addresses. */
async function expectOnlyRetagged(scenario: Scenario, objects, defaults: string | undefined) {
  await allReady(scenario, objects);
  await scenario.quiet();
  for (const object of objects.filter(({ kind }) => kind !== 'AWSMachine')) {
    expect((await scenario.kube.get(object)).metadata.annotations[defaultsAnnotation]).toBe(defaults);
  }
  expect(awsWrites(scenario).filter((action) => !/Tags$/.test(action))).toEqual([]);
  scenario.forget();
}

test.concurrent.for([
  ['journal', { [journalAnnotation]: null }],
  ['annotations', null],
])('a machine that loses its %s before its launch leaves no host or data', async ([, annotations], { scenario }) => {
  const { aws, kube } = scenario;
  await readyCluster(scenario);
  const denial = aws.deny({ action: 'RunInstances' });
  const specs = { plain: {}, hosted: { tenancy: 'host', hostAffinity: 'host', dynamicHostAllocation: {} } };
  const machines = await Promise.all(Object.entries(specs).map(([name, spec]) => scenario.machine(name, { spec })));
  for (const { awsMachine } of machines) {
    await scenario.condition(awsMachine, 'Ready', { message: expect.stringContaining('denied') });
    await lose(kube, awsMachine, { metadata: { annotations } });
  }
  denial.remove();
  for (const { awsMachine } of machines) await scenario.ready(awsMachine);
  expect(await storedData(scenario)).toHaveLength(2);
  expect(aws.calls('AllocateHosts')).toHaveLength(1);
  await scenario.delete(refs(scenario).cluster);
  await aws.finishWaits();
  expect(await resourceIds(aws)).toEqual([]);
});

test.concurrent('a backup without annotations is restored onto tags in format 1', async ({ scenario }) => {
  await fleet(scenario);
  const [backup, before] = [withoutAnnotations(await backUp(scenario)), await resourceIds(scenario.aws)];
  await loseAll(scenario);
  await toFormat1(scenario);
  const objects = await restore(scenario, backup);
  await expectOnlyRetagged(scenario, objects, undefined);
  await expectWhole(scenario, objects, before);
});

test.concurrent('a backup that names an earlier network than the live one says what to do', async ({ scenario }) => {
  const { cluster, awsCluster } = refs(scenario);
  const manifests = await manifestsOf(scenario, () => readyCluster(scenario));
  const backup = await backUp(scenario);
  await scenario.delete(cluster);
  await allReady(scenario, await restore(scenario, manifests));
  await loseAll(scenario);
  await restore(scenario, backup);
  await scenario.kube.patch(cluster, { metadata: { annotations: { [adoptAnnotation]: 'true' } } });
  await scenario.condition(awsCluster, 'Ready', {
    reason: 'NeedsAdoption',
    message: expect.stringContaining('without the ids'),
  });
  await scenario.delete(cluster);
  await restore(scenario, manifests);
  await scenario.kube.patch(cluster, { metadata: { annotations: { [adoptAnnotation]: 'true' } } });
  await scenario.condition(awsCluster, 'Ready');
  expect(awsWrites(scenario)).toEqual([]);
});

test.concurrent.for(['as taken over', 'opted in', 'in format 1'])(
  'a backup from before the takeover keeps the defaults of a cluster %s',
  async (state, { scenario }) => {
    const optsIn = state === 'opted in';
    const heldByCapa = (kind) => ({ finalizers: [`${kind}.infrastructure.cluster.x-k8s.io`] });
    const { network, natIp } = await capaNetwork(scenario);
    const [front, back] = network.subnets.map(({ resourceID }) => resourceID);
    const groups = await capaGroups(scenario, network.vpc.id, natIp);
    const { DNSName } = await capaBalancer(scenario, network.vpc.id, front, groups['apiserver-lb']);
    const backup = await manifestsOf(scenario, async () => {
      await scenario.cluster({
        metadata: heldByCapa('awscluster'),
        spec: { network, controlPlaneEndpoint: { host: DNSName, port: 6443 } },
      });
      const instance = await capaInstance(scenario, 'worker', 'node', back, [groups.node, groups.lb]);
      await scenario.machine('worker', { metadata: heldByCapa('awsmachine'), spec: instance });
      const group = await capaGroup(scenario, 'pool', back, [groups.node, groups.lb]);
      await new Pool(scenario, 'pool').start({ metadata: heldByCapa('awsmachinepool'), spec: group });
    });
    const { awsCluster } = refs(scenario);
    if (optsIn) await scenario.kube.patch(awsCluster, { metadata: { annotations: { [defaultsAnnotation]: null } } });
    await scenario.quiet();
    const before = await resourceIds(scenario.aws);

    await loseAll(scenario);
    if (state === 'in format 1') await toFormat1(scenario);
    const objects = await restore(scenario, backup);
    if (state === 'in format 1') await expectOnlyRetagged(scenario, objects, 'capa');
    await allReady(scenario, objects);
    expect((await scenario.kube.get(awsCluster)).metadata.annotations[defaultsAnnotation]).toBe(
      optsIn ? undefined : 'capa',
    );
    await expectWhole(scenario, objects, before);
  },
);

test.concurrent("CAPA's tags are put back on whatever has our id, and nothing is left behind", async ({ scenario }) => {
  const { ec2, elbv2 } = scenario.aws;
  const { cluster, awsCluster } = refs(scenario);
  await readyCluster(scenario, { bastion: { enabled: true } });
  const { awsMachine } = await launch(scenario, 'worker', {
    spec: { cloudInit: { insecureSkipSecretsManager: true } },
  });
  await scenario.quiet();
  const keys = ['cluster/test', 'role'].map((key) => `sigs.k8s.io/cluster-api-provider-aws/${key}`);
  const kinds =
    /^(vpc|subnet|internet-gateway|address|nat-gateway|route-table|security-group|instance|load-balancer|target-group)$/;
  const tagged = async () => (await scenario.aws.inventory()).filter(({ kind }) => kinds.test(kind));
  const before = await tagged();
  const backup = await backUp(scenario);
  await loseAll(scenario);
  for (const { id } of before) {
    if (id.startsWith('arn:')) await elbv2.removeTags({ ResourceArns: [id], TagKeys: keys });
    else await ec2.deleteTags({ Resources: [id], Tags: keys.map((Key) => ({ Key })) });
  }
  await restore(scenario, backup);
  await allReady(scenario, [awsCluster, awsMachine]);
  await eventually(async () => expect(await tagged()).toEqual(before));
  await scenario.delete(cluster);
  await scenario.aws.finishWaits();
  expect(await resourceIds(scenario.aws)).toEqual([]);
});

test.concurrent('a VPC that has lost all its tags is not left behind without a word', async ({ scenario }) => {
  const { cluster, awsCluster } = refs(scenario);
  const { id } = (await readyCluster(scenario)).spec.network.vpc;
  const Tags = Object.keys(tagsOf((await scenario.aws.ec2.describeVpcs({ VpcIds: [id] })).Vpcs[0])).map((Key) => ({
    Key,
  }));
  await scenario.aws.ec2.deleteTags({ Resources: [id], Tags });
  await scenario.kube.delete(cluster);
  const message = expect.stringContaining('deletion-policy to retain');
  await scenario.condition(awsCluster, 'Ready', { reason: 'OwnerTagMissing', message });
  expect(scenario.aws.calls({ action: /^Delete(?!Tags)/ })).toEqual([]);
  await scenario.kube.patch(awsCluster, {
    metadata: { annotations: { 'capstan.cluster.x-k8s.io/deletion-policy': 'retain' } },
  });
  await scenario.gone(cluster);
  expect(await resourceIds(scenario.aws)).toContainEqual(expect.stringContaining(id));
});

test.concurrent('a damaged journal is rebuilt, and one from a later release is left alone', async ({ scenario }) => {
  const awsCluster = await readyCluster(scenario);
  await scenario.quiet();
  scenario.forget();
  const journal = async () => (await scenario.kube.get(awsCluster)).metadata.annotations[journalAnnotation];
  for (const damaged of ['{"cut', '[]', '{"version":2,"entries":{"tags":"{","create/vpc:vpc":"soon","made-up":"x"}}']) {
    await lose(scenario.kube, awsCluster, { metadata: { annotations: { [journalAnnotation]: damaged } } });
    await eventually(async () => expect(JSON.parse(await journal()).entries.vpc).toBe(awsCluster.spec.network.vpc.id));
    expect(await journal()).not.toContain('made-up');
    await scenario.quiet(500);
    expect(condition(await scenario.kube.get(awsCluster), 'Ready').status).toBe('True');
  }
  expect(awsWrites(scenario)).toEqual([]);

  const later = '{"version":3,"revision":1000}';
  await scenario.kube.patch(awsCluster, { metadata: { annotations: { [journalAnnotation]: later } } });
  await scenario.condition(awsCluster, 'Ready', { reason: 'InvalidJournal' });
  expect(await journal()).toBe(later);
});
