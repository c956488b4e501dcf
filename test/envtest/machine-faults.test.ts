import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import type { KubeObject } from '../../sandbox/kube/client.ts';
import { text, trees } from '../../sandbox/tree.ts';
import { capaImage, eventually, imageId, type Scenario, untilFinished, useSandbox } from './support/index.ts';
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

// Lag is ended by hand in these tests, and must not outlast the window on a loaded machine.
const { test } = useSandbox({ manager: { flags: ['--aws-consistency-window=20s', '--sync-period=20s'] } });

type Worker = { machine: KubeObject; awsMachine: KubeObject };
const shared = { action: 'RunInstances', when: ({ params }) => Number(params.MaxCount) > 1 };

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

test.concurrent('a shared launch is replayed unchanged, though a member is deleted meanwhile', async ({ scenario }) => {
  const { aws, kube, namespace } = scenario;
  await readyCluster(scenario);
  aws.configure({ lag: 2000 });
  let deleted: string | undefined;
  aws.loseReply(shared, async ({ params }) => {
    const members = await kube.list('AWSMachine', namespace);
    const member = members.find(({ metadata }) =>
      JSON.stringify(metadata.annotations ?? {}).includes(text(params, 'ClientToken')!),
    )!;
    deleted = member.metadata.name;
    await kube.delete(scenario.ref('Machine', deleted));
  });
  const workers = await crowd(scenario, 14);
  await eventually(() => deleted !== undefined);
  await scenario.gone(scenario.ref('Machine', deleted!));
  await expectExactlyTheirs(
    scenario,
    workers.filter(({ machine }) => machine.metadata.name !== deleted),
  );
  const [lost] = aws.calls({ ...shared, outcome: 'lost' });
  expect(aws.calls({ ...shared, outcome: 'ok' }).map(({ params }) => params)).toContainEqual(lost.params);
});

test.concurrent('machines that a shared launch had no capacity for are launched alone', async ({ scenario }) => {
  await readyCluster(scenario);
  scenario.aws.configure({ launchCapacity: 1 });
  await expectExactlyTheirs(scenario, await crowd(scenario, 12));
  expect(scenario.aws.calls(shared).length).toBeGreaterThan(0);
});

test.concurrent('a policy that demands tags at launch gets single launches', async ({ scenario }) => {
  await readyCluster(scenario);
  const denial = scenario.aws.deny(shared);
  await expectExactlyTheirs(scenario, await crowd(scenario, 12));
  expect(denial.hits).toBeGreaterThan(0);
});

test.concurrent('a member whose data cannot be stored gets no instance from its batch', async ({ scenario }) => {
  await readyCluster(scenario);
  const secondSeat = ({ params }) => /^[^/]+\/[\w-]{36}-1-0$/.test(String(params.Name));
  const fault = scenario.aws.fail(
    { action: 'CreateSecret', when: secondSeat, times: 1 },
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
    const LaunchTemplateData = { ImageId: imageId(capaImage('v1.33.0')), InstanceType: 't3.large' as const };
    await aws.ec2.createLaunchTemplate({ LaunchTemplateName: 'pool', LaunchTemplateData });
    await aws.autoScaling.createAutoScalingGroup({
      ...{
        AutoScalingGroupName: 'pool',
        MinSize: 1,
        MaxSize: 1,
        LaunchTemplate: { LaunchTemplateName: 'pool', Version: '1' },
      },
      VPCZoneIdentifier: text(awsCluster, 'spec.network.subnets.resourceID'),
    });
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

test('a manager that is killed during launches leaves one of each, and a restart then writes nothing', async ({
  scenario,
  sandbox,
}) => {
  const { aws } = scenario;
  await readyCluster(scenario);
  await sandbox.manager.restart({ flags: ['--aws-consistency-window=8s'] });
  aws.configure({ lag: 2000 });
  const seated = { action: 'CreateSecret', when: ({ params }) => /-\d{1,2}-0$/.test(String(params.Name)) };
  const workers = [];
  for (const [index, [moment, count]] of (
    [
      [seated, 12],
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
