import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { parseJournal } from '../../api/journal.ts';
import type { KubeObject } from '../../sandbox/kube/client.ts';
import { text, texts, trees } from '../../sandbox/tree.ts';
import { capaTags, tagList } from './support/balancers.ts';
import { capaImage, eventually, imageId, lose, type Scenario, untilFinished, useSandbox } from './support/index.ts';
import {
  allInstances,
  bootstrapSecret,
  crowd,
  instanceOf,
  launch,
  liveInstances,
  readyCluster,
  storedData,
  tagsOf,
  threeZones,
  userDataOf,
} from './support/machines.ts';
import { Pool } from './support/pools.ts';

// Lag is ended by hand in these tests, and must not outlast the window on a loaded machine.
const { test } = useSandbox({ manager: { flags: ['--aws-consistency-window=20s', '--sync-period=20s'] } });

type Worker = { machine: KubeObject; awsMachine: KubeObject };
const shared = { action: 'RunInstances', when: ({ params }) => Number(params.MaxCount) > 1 };

const journalKey = 'capstan.cluster.x-k8s.io/journal';
const ownerIdKey = 'capstan.cluster.x-k8s.io/owner-id';

function entryOf({ metadata }: KubeObject, key: string) {
  return JSON.parse(parseJournal(metadata.annotations?.[journalKey])?.entries[key] ?? 'null');
}

/** The shared launch's id and the machine's launch index, as they are stored. */
const membershipOf = (awsMachine: KubeObject) => entryOf(awsMachine, 'seat');

/** Waits until each machine has a providerID or is in a shared launch, and returns the latter, by launch index. */
function untilMembers({ kube, namespace }: Scenario, wave?: string): Promise<KubeObject[]> {
  return eventually(async () => {
    const all = await kube.list('AWSMachine', namespace);
    const open = all.filter((each) => text(each, 'spec.additionalTags.wave') === wave && !each.spec!.providerID);
    expect(open.map((each) => membershipOf(each))).not.toContain(null);
    return open.sort((a, b) => membershipOf(a).index - membershipOf(b).index);
  });
}

function launchTags(params): Record<string, string> {
  const instance = trees(params, 'TagSpecification').find(({ ResourceType }) => ResourceType === 'instance');
  return Object.fromEntries(trees(instance, 'Tag').map(({ Key, Value }) => [Key, Value]));
}

async function untilLaunched(scenario: Scenario, workers: Worker[]) {
  for (const { awsMachine } of workers) await scenario.until(awsMachine, ({ spec }) => spec!.providerID !== undefined);
}

function without(workers: Worker[], gone: KubeObject[]): Worker[] {
  return workers.filter(({ machine }) => !gone.some(({ metadata }) => metadata.name === machine.metadata.name));
}

/** Each worker has one instance with its own tags, whose boot stub leads to its own data; and no other instance runs. */
async function expectExactlyTheirs(scenario: Scenario, workers: Worker[]) {
  for (const { awsMachine } of workers) {
    const { name } = awsMachine.metadata;
    await scenario.condition(awsMachine, 'Ready');
    await scenario.condition(awsMachine, 'InstanceSettingsApplied');
    const instance = await instanceOf(scenario, awsMachine);
    expect(tagsOf(instance)).toMatchObject({ Name: name, MachineName: `${scenario.namespace}/${name}` });
    const order = JSON.parse(
      JSON.parse(/json\.loads\((".*")\)/.exec(String(await userDataOf(scenario, instance)))![1]),
    );
    const SecretId = `${order.prefix}${order.shared ? `-${instance.AmiLaunchIndex}` : ''}-0`;
    // Every node can read these, and any secret whose name it knows.
    expect(JSON.stringify(instance)).not.toContain(order.prefix.split('/').at(-1));
    const { SecretBinary } = await scenario.aws.secretsManager.getSecretValue({ SecretId });
    expect(gunzipSync(SecretBinary!).toString()).toContain(`[${name}]`);
  }
  await eventually(async () => expect(await liveInstances(scenario)).toHaveLength(workers.length));
  expect(await storedData(scenario)).toHaveLength(workers.length);
}

async function expectNothingAfterDeleting(scenario: Scenario, workers: Worker[]) {
  await Promise.all(workers.map(({ machine }) => scenario.delete(machine)));
  expect(await liveInstances(scenario)).toEqual([]);
  expect(await storedData(scenario)).toEqual([]);
}

test.concurrent('lost replies under lag leave one instance and one secret', async ({ scenario }) => {
  const { aws } = scenario;
  await readyCluster(scenario);
  aws.configure({ lag: untilFinished });
  const faults = ['CreateSecret', 'RunInstances', 'TerminateInstances', 'DeleteSecret'].map((action) =>
    aws.loseReply(action),
  );
  const [worker] = await crowd(scenario, 1);
  await scenario.until(worker.awsMachine, ({ spec }) => spec!.providerID !== undefined);
  await scenario.condition(worker.awsMachine, 'Ready', { severity: 'Info' });
  await aws.finishWaits();
  await expectExactlyTheirs(scenario, [worker]);
  expect((await scenario.kube.get(worker.awsMachine)).status!.failureReason).toBeUndefined();
  await expectNothingAfterDeleting(scenario, [worker]);
  expect(faults.map(({ hits }) => hits)).toEqual([1, 1, 1, 1]);
});

test.concurrent('an edit between a lost reply and its retry launches nothing more', async ({ scenario }) => {
  const { aws, kube } = scenario;
  await readyCluster(scenario);
  aws.configure({ lag: untilFinished });
  aws.loseReply('RunInstances', () =>
    kube.patch(scenario.ref('AWSMachine', 'worker-0'), { spec: { additionalTags: { a: 'b' } } }),
  );
  const [worker] = await crowd(scenario, 1);
  await eventually(() => aws.calls({ outcome: 'IdempotentParameterMismatch' }).length > 0);
  await aws.finishWaits();
  await expectExactlyTheirs(scenario, [worker]);
  expect(await allInstances(scenario)).toHaveLength(1);
});

test.concurrent('a machine that is deleted while its instance is invisible waits for it', async ({ scenario }) => {
  const { aws, kube } = scenario;
  await readyCluster(scenario);
  aws.configure({ lag: untilFinished });
  aws.loseReply('RunInstances', () => kube.delete(scenario.ref('AWSMachine', 'worker-0')));
  const [worker] = await crowd(scenario, 1);
  await scenario.condition(worker.awsMachine, 'InstanceReady', { reason: 'Deleting' });
  await aws.finishWaits();
  await scenario.gone(worker.awsMachine);
  await expectNothingAfterDeleting(scenario, [worker]);
});

test.concurrent('a second instance with the owner tag is terminated', async ({ scenario }) => {
  await readyCluster(scenario);
  const { instance } = await launch(scenario, 'worker');
  const { ImageId, SubnetId, Tags } = instance;
  await scenario.aws.ec2.runInstances({
    ImageId,
    SubnetId,
    MinCount: 1,
    MaxCount: 1,
    TagSpecifications: [{ ResourceType: 'instance', Tags }],
  });
  await eventually(async () =>
    expect(await liveInstances(scenario)).toMatchObject([{ InstanceId: instance.InstanceId }]),
  );
});

test.concurrent(
  'a machine leaves a zone without capacity, and takes data that changed meanwhile',
  async ({ scenario }) => {
    const { aws, kube, region } = scenario;
    const awsCluster = await readyCluster(scenario, threeZones);
    const inLastZone = trees(awsCluster, 'spec.network.subnets').filter(
      ({ availabilityZone }) => availabilityZone === `${region}c`,
    );
    const elsewhere = ({ params }) =>
      !inLastZone.some(({ resourceID }) => resourceID === text(params, 'NetworkInterface.SubnetId'));
    aws.fail({ action: 'RunInstances', when: elsewhere }, 'InsufficientInstanceCapacity', 'no capacity', 500);
    const denial = aws.deny({ action: 'RunInstances', when: (call) => !elsewhere(call) });
    const worker = await scenario.machine('mover', { owner: await bootstrapSecret(scenario, 'data', 'outdated') });
    await scenario.condition(worker.awsMachine, 'Ready', { message: expect.stringContaining('denied') });
    await kube.patch(scenario.ref('Secret', 'data'), { stringData: { value: '[mover]' } });
    await eventually(() => aws.calls('DeleteSecret').length > 0);
    denial.remove();
    await expectExactlyTheirs(scenario, [worker]);
    expect((await instanceOf(scenario, worker.awsMachine)).Placement!.AvailabilityZone).toBe(`${region}c`);
  },
);

test.concurrent('equal workers share launches, reads and terminations', async ({ scenario }) => {
  const { aws } = scenario;
  await readyCluster(scenario);
  const workers = await crowd(scenario, 20);
  await expectExactlyTheirs(scenario, workers);
  expect(aws.calls('RunInstances').length).toBeLessThan(workers.length);
  expect(aws.calls(shared).length).toBeGreaterThan(0);
  await expectNothingAfterDeleting(scenario, workers);
  expect(aws.calls('TerminateInstances').length).toBeLessThan(workers.length);
});

test.concurrent.for([
  ['UnauthorizedOperation', 403],
  ['OperationNotPermitted', 400],
])('an instance whose termination meets %s holds up no other', async ([code, status], { scenario }) => {
  const { aws } = scenario;
  await readyCluster(scenario);
  const workers = await crowd(scenario, 8);
  await untilLaunched(scenario, workers);
  const [kept, ...others] = workers;
  const { InstanceId } = await instanceOf(scenario, kept.awsMachine);
  const named = ({ params }) => texts(params, 'InstanceId');
  const refused = { action: 'TerminateInstances', when: (call) => named(call).includes(InstanceId!) };
  const refusal = aws.fail(refused, code, 'not this one', status);
  // One call hangs until all machines are being deleted, so that the others' terminations are merged.
  const first = aws.inject({ action: 'TerminateInstances', times: 1 }, async (_, proceed) => {
    for (const { machine } of workers.slice(0, -1)) await scenario.kube.delete(machine);
    for (const { awsMachine } of workers)
      await scenario.until(awsMachine, ({ metadata }) => metadata.deletionTimestamp !== undefined);
    // Each has then made its reads, and waits in line behind this call.
    await scenario.quiet(3000);
    return proceed();
  });
  await scenario.kube.delete(workers.at(-1)!.machine);
  for (const { awsMachine } of others) await scenario.gone(awsMachine);
  await scenario.condition(kept.awsMachine, 'Ready', { message: expect.stringContaining('not this one') });
  expect(await liveInstances(scenario)).toMatchObject([{ InstanceId }]);
  expect([first.hits, aws.calls(refused).some((call) => named(call).length > 1)]).toEqual([1, true]);
  refusal.remove();
  await scenario.gone(kept.awsMachine);
});

test.concurrent('a machine that need not wait is launched alone, with its own tags', async ({ scenario }) => {
  await readyCluster(scenario);
  await launch(scenario, 'worker');
  const calls = scenario.aws.calls('RunInstances');
  expect(calls.map(({ params }) => Number(params.MaxCount))).toEqual([1]);
  expect(launchTags(calls[0].params)).toMatchObject({ Name: 'worker', 'capstan:owner-id': expect.any(String) });
});

test.concurrent('only equal workers whose data is in a secret share a launch', async ({ scenario }) => {
  await readyCluster(scenario);
  const specs = [
    { instanceType: 't3.large' },
    { instanceType: 'm5.large' },
    { instanceType: 't3.large', cloudInit: { insecureSkipSecretsManager: true } },
  ];
  const workers = await crowd(scenario, 15, 'worker', specs);
  await untilLaunched(scenario, workers);
  for (const [index, { awsMachine }] of workers.entries()) {
    const { instanceType, cloudInit } = specs[index % specs.length];
    const instance = await instanceOf(scenario, awsMachine);
    expect(instance.InstanceType).toBe(instanceType);
    if (cloudInit) expect(String(await userDataOf(scenario, instance))).toContain(`[worker-${index}]`);
  }
  expect(scenario.aws.calls(shared).length).toBeGreaterThan(0);
});

test.concurrent('a shared launch is replayed unchanged, though a member is deleted meanwhile', async ({ scenario }) => {
  const { aws, kube, namespace } = scenario;
  await readyCluster(scenario);
  aws.configure({ lag: untilFinished });
  let members: KubeObject[] = [];
  const loss = aws.loseReply(shared, async ({ params }) => {
    const all = await kube.list('AWSMachine', namespace);
    members = all.filter((each) => membershipOf(each)?.batch === params.ClientToken);
    await kube.delete(scenario.ref('Machine', members[0].metadata.name));
    await scenario.until(members[0], ({ metadata }) => metadata.deletionTimestamp !== undefined);
  });
  const workers = await crowd(scenario, 14);
  const lost = await eventually(() => aws.calls({ ...shared, outcome: 'lost' })[0] ?? false);
  const kept = without(workers, [members[0]]);
  await untilLaunched(scenario, kept);
  await aws.finishWaits();
  await scenario.gone(members[0]);
  await expectExactlyTheirs(scenario, kept);
  expect([loss.hits, (await allInstances(scenario)).length]).toEqual([1, workers.length]);
  expect(aws.calls({ ...shared, outcome: 'ok' }).map(({ params }) => params)).toContainEqual(lost.params);

  // What had to be in place when the call went out.
  const indexes = members.map((each) => membershipOf(each).index).sort((a, b) => a - b);
  expect(indexes).toEqual([...Array(Number(lost.params.MaxCount)).keys()]);
  expect(launchTags(lost.params)).toEqual({
    'capstan:batch': lost.params.ClientToken,
    'capstan:owner-id': `@${namespace}`,
    'kubernetes.io/cluster/test': 'owned',
    'sigs.k8s.io/cluster-api-provider-aws/cluster/test': 'owned',
    'sigs.k8s.io/cluster-api-provider-aws/role': 'node',
  });
  const record = members[0].metadata.annotations![journalKey];
  expect(record).not.toMatch(/runcmd|UserData/);
  expect(record.length).toBeLessThan(2500);
});

test.concurrent.for([
  ['a reply', false],
  ['a lost reply', true],
])('machines that a shared launch had no capacity for are launched alone after %s', async ([, lost], { scenario }) => {
  await readyCluster(scenario);
  scenario.aws.configure({ launchCapacity: 1 });
  if (lost) scenario.aws.loseReply(shared);
  const workers = await crowd(scenario, 10);
  await expectExactlyTheirs(scenario, workers);
  expect(await allInstances(scenario)).toHaveLength(workers.length);
  expect(scenario.aws.calls(shared).length).toBeGreaterThan(0);
  // After a crash, a member whose instance is still invisible must not take the members that left as a sign of a call never sent.
  const [{ params }] = scenario.aws.calls(shared);
  const all = await scenario.kube.list('AWSMachine', scenario.namespace);
  if (!lost) expect(all.filter((each) => entryOf(each, 'batch') === params.ClientToken)).toHaveLength(+params.MaxCount);
});

test.concurrent('a replay that finds no capacity frees its machines', async ({ scenario }) => {
  const { aws } = scenario;
  await readyCluster(scenario);
  aws.fail({ ...shared, times: 1 }, 'InternalError', 'try again', 500);
  const shortage = aws.fail(shared, 'InsufficientInstanceCapacity', 'no capacity', 500);
  await expectExactlyTheirs(scenario, await crowd(scenario, 10));
  expect(shortage.hits).toBeGreaterThan(0);
});

test.concurrent('a policy that demands tags at launch gets single launches', async ({ scenario }) => {
  await readyCluster(scenario);
  const denial = scenario.aws.deny({ action: 'RunInstances', when: ({ params }) => !launchTags(params).Name });
  const workers = await crowd(scenario, 12);
  await untilLaunched(scenario, workers);
  const denials = denial.hits;
  workers.push(...(await crowd(scenario, 6, 'later')));
  await expectExactlyTheirs(scenario, workers);
  expect(denials).toBeGreaterThan(0);
  expect(denial.hits).toBe(denials);
});

test.concurrent('a launch index that is saved without its call still leads to one instance', async ({ scenario }) => {
  const { aws, kube } = scenario;
  const awsCluster = await readyCluster(scenario);
  const [id, cluster] = ['3f0c1d52-7a41-4b6e-9c58-0e2f6a8b9d17', scenario.ref('Cluster', 'test')];
  const { Instances } = await aws.ec2.runInstances({
    ...{ ImageId: imageId(capaImage('v1.33.0')), MinCount: 1, MaxCount: 1 },
    SubnetId: text(awsCluster, 'spec.network.subnets.resourceID'),
    TagSpecifications: [
      { ResourceType: 'instance', Tags: tagList({ ...capaTags('test', 'node'), 'capstan:batch': id }) },
    ],
  });
  await kube.patch(cluster, { spec: { paused: true } });
  const workers = [await scenario.machine('served'), await scenario.machine('unserved')];
  for (const [index, { awsMachine }] of workers.entries()) {
    const journal = {
      cluster: 'test',
      seat: `{"batch":"${id}","index":${index}}`,
      unseenUntil: String(Date.now() + 2000),
      data: `{"backend":"secrets-manager","count":1,"prefix":"aws.cluster.x-k8s.io/${id}-${index}","digest":"5d41402abc4b"}`,
      'create/instance:launch': new Date(Date.now() - 60_000).toISOString(),
    };
    const annotations = { [ownerIdKey]: randomUUID(), [journalKey]: JSON.stringify(journal) };
    await kube.patch(awsMachine, { metadata: { annotations } });
  }
  await kube.patch(cluster, { spec: { paused: false } });
  await untilLaunched(scenario, workers);
  expect((await instanceOf(scenario, workers[0].awsMachine)).InstanceId).toBe(Instances![0].InstanceId);
  expect(await allInstances(scenario)).toHaveLength(2);
});

test.concurrent('a shared launch with a member whose data cannot be stored is cancelled', async ({ scenario }) => {
  await readyCluster(scenario);
  const secondMember = ({ params }) => /\/[\w-]{36}-1-0$/.test(String(params.Name));
  const fault = scenario.aws.fail(
    { action: 'CreateSecret', when: secondMember, times: 1 },
    'InternalServiceError',
    'try again',
    500,
  );
  const workers = await crowd(scenario, 12);
  await expectExactlyTheirs(scenario, workers);
  expect([fault.hits, (await allInstances(scenario)).length]).toEqual([1, workers.length]);
});

test.concurrent(
  "a pool's AWSMachine is never launched, and ends its instance through the group",
  async ({ scenario }) => {
    const { aws } = scenario;
    const awsCluster = await readyCluster(scenario);
    await (await new Pool(scenario, 'pool').start({ replicas: 1, spec: { drain: { disable: true } } })).quiet();
    const { InstanceId, Placement } = await eventually(async () => (await liveInstances(scenario))[0] ?? false);
    const labels = { 'cluster.x-k8s.io/cluster-name': 'test', 'cluster.x-k8s.io/pool-name': 'pool' };
    scenario.forget();
    const awsMachine = await scenario.create({
      ...{ apiVersion: awsCluster.apiVersion, kind: 'AWSMachine', metadata: { name: 'member', labels } },
      spec: { instanceType: 't3.large', providerID: `aws:///${Placement!.AvailabilityZone}/${InstanceId}` },
    });
    await scenario.ready(awsMachine);
    await scenario.delete(awsMachine);
    expect(aws.writes().map(({ action }) => action)).toEqual(['TerminateInstanceInAutoScalingGroup']);
    expect((await liveInstances(scenario)).map((instance) => instance.InstanceId)).not.toContain(InstanceId);
  },
);

test('a new manager settles the shared launches of a killed one without waiting', async ({ scenario, sandbox }) => {
  const { aws, kube } = scenario;
  const awsCluster = await readyCluster(scenario);
  // Neither the window nor the lag ends before the checks, so only a replay can give the machines their instances.
  await sandbox.manager.restart({ flags: ['--aws-consistency-window=1h'] });
  aws.configure({ lag: untilFinished });
  const waves = ['taken', 'unsent', 'unstored', 'unrecorded'];
  const callOf = (wave) => ({ ...shared, when: (call) => shared.when(call) && launchTags(call.params).wave === wave });
  const dataOf = (wave) => ({
    action: 'CreateSecret',
    when: ({ params }) => /\/[\w-]{36}-0-0$/.test(params.Name) && JSON.stringify(params.Tags).includes(wave),
  });
  const faults = [
    aws.inject(callOf('taken'), async (_, proceed, fault) => {
      await proceed();
      await once(fault.removed, 'abort');
    }),
    ...[callOf('unsent'), dataOf('unstored'), dataOf('unrecorded')].map((rule) => aws.hang(rule)),
  ];
  const specs = waves.map((wave) => ({ additionalTags: { wave } }));
  const workers = await crowd(scenario, 28, 'worker', specs);
  await eventually(() => faults.every(({ hits }) => hits > 0));
  const [taken, unsent, unstored, unrecorded] = await Promise.all(waves.map((wave) => untilMembers(scenario, wave)));
  const sentFor = (member, calls) =>
    calls.map(({ params }) => params).filter(({ ClientToken }) => ClientToken === membershipOf(member).batch);
  const deleted = [taken[0], unsent[0]];
  await eventually(() => deleted.every((member) => sentFor(member, aws.calls(shared)).length > 0));

  // Edits need the manager's webhooks, so they come before the kill, while the machines' passes are stuck.
  for (const { metadata } of deleted) await kube.delete(scenario.ref('Machine', metadata.name));
  for (const each of deleted) await scenario.until(each, ({ metadata }) => metadata.deletionTimestamp !== undefined);
  const unsaved = { finalizers: null, annotations: { [journalKey]: null, [ownerIdKey]: null } };
  await lose(kube, unrecorded[0], { metadata: unsaved });
  await kube.patch(awsCluster, { spec: { additionalTags: { edited: 'meanwhile' } } });
  await sandbox.manager.kill();
  faults.forEach((fault) => fault.remove());
  const before = aws.calls(shared).length;
  await sandbox.manager.start();

  const kept = without(workers, deleted);
  await untilLaunched(scenario, kept);
  const [first, later] = [aws.calls(shared).slice(0, before), aws.calls(shared).slice(before)];
  for (const member of deleted) expect(sentFor(member, later)).toEqual([sentFor(member, first)[0]]);
  expect(sentFor(unstored[0], later)).toHaveLength(1);
  expect(sentFor(unrecorded[0], later)).toEqual([]);

  await aws.finishWaits();
  for (const each of deleted) await scenario.gone(each);
  await expectExactlyTheirs(scenario, kept);
  expect(await allInstances(scenario)).toHaveLength(workers.length);
  await expectNothingAfterDeleting(scenario, kept);
});

test('a manager that is killed during launches leaves one of each, and a restart then writes nothing', async ({
  scenario,
  sandbox,
}) => {
  const { aws } = scenario;
  await readyCluster(scenario);
  await sandbox.manager.restart({ flags: ['--aws-consistency-window=8s'] });
  aws.configure({ lag: 2000 });
  const ofMember = { action: 'CreateSecret', when: ({ params }) => /-\d{1,2}-0$/.test(String(params.Name)) };
  const workers = [];
  for (const [index, [moment, count]] of (
    [
      [ofMember, 12],
      [shared, 12],
      ['RunInstances', 1],
    ] as const
  ).entries()) {
    const kill = aws.loseReply(moment, () => sandbox.manager.kill());
    workers.push(...(await crowd(scenario, count, `wave-${index}`)));
    await eventually(() => kill.hits > 0 && !sandbox.manager.running);
    await sandbox.manager.start();
  }
  await expectExactlyTheirs(scenario, workers);
  expect(await allInstances(scenario)).toHaveLength(workers.length);

  await sandbox.manager.stop();
  scenario.forget();
  await sandbox.manager.start();
  await eventually(() => aws.calls('DescribeInstances').length > 0);
  await scenario.quiet();
  expect([aws.writes(), scenario.kubeWrites()]).toEqual([[], []]);
  expect(aws.calls('DescribeInstances').length).toBeLessThan(workers.length / 2);
  await expectNothingAfterDeleting(scenario, workers);
});
