import { expect } from 'vitest';
import { text, type Tree } from '../../sandbox/tree.ts';
import { eventually, type Scenario, untilFinished, useSandbox } from './support/index.ts';
import {
  allInstances,
  bootstrapSecret,
  crowd,
  instanceOf,
  launch,
  liveInstances,
  readyCluster,
  storedData,
} from './support/machines.ts';

// The consistency window keeps its five minutes, so a launch or deletion that waits for it fails the test.
const { test } = useSandbox();

const twoZones = { network: { vpc: { availabilityZoneUsageLimit: 2 } } };
const spec = { instanceType: 'm5.large', capacityFallback: { instanceTypes: ['m5a.large', 'm6i.large'] } };
const choiceOf = (params: Tree) => `${params.InstanceType}${params.InstanceMarketOptions ? ' spot' : ''}`;
const tried = ({ aws }: Scenario) => aws.calls('RunInstances').map(({ params }) => choiceOf(params));

function runOutOf({ aws }: Scenario, choice: RegExp, code = 'InsufficientInstanceCapacity', status = 500) {
  return aws.fail({ action: 'RunInstances', when: ({ params }) => choice.test(choiceOf(params)) }, code, code, status);
}

test.concurrent('types are tried in order and in every zone, and the next machine knows', async ({ scenario }) => {
  await readyCluster(scenario, twoZones);
  runOutOf(scenario, /^m5\./);
  runOutOf(scenario, /^m5a\./, 'VcpuLimitExceeded', 400);
  const { awsMachine, instance } = await launch(scenario, 'first', { spec });
  expect(tried(scenario)).toEqual(['m5.large', 'm5.large', 'm5a.large', 'm6i.large']);
  expect([instance.InstanceType, awsMachine.status!.instanceType]).toEqual(['m6i.large', 'm6i.large']);
  expect(awsMachine.spec!.instanceType).toBe('m5.large');

  scenario.forget();
  await launch(scenario, 'second', { spec });
  expect(tried(scenario)).toEqual(['m6i.large']);
  expect([(await allInstances(scenario)).length, (await storedData(scenario)).length]).toEqual([2, 2]);
});

test.concurrent('On-Demand comes after every Spot type, and is not interruptible', async ({ scenario }) => {
  await readyCluster(scenario);
  const spot = { ...spec, spotMarketOptions: {}, capacityFallback: { instanceTypes: ['m5a.large'], onDemand: true } };
  expect((await launch(scenario, 'lucky', { spec: spot })).awsMachine.status!.interruptible).toBe(true);
  scenario.forget();
  runOutOf(scenario, /spot/);
  const { awsMachine, instance } = await launch(scenario, 'unlucky', { spec: spot });
  expect(tried(scenario)).toEqual(['m5.large spot', 'm5a.large spot', 'm5.large']);
  expect([instance.InstanceLifecycle, awsMachine.status!.interruptible]).toEqual([undefined, undefined]);
});

test.concurrent('types that cannot run the image are passed over', async ({ scenario }) => {
  await readyCluster(scenario);
  runOutOf(scenario, /^m5\./);
  runOutOf(scenario, /^m5a\./, 'InvalidParameterCombination', 400);
  const instanceTypes = ['m6g.large', 'z9.huge', 'm5a.large', 'm6i.large'];
  const { awsMachine } = await launch(scenario, 'worker', { spec: { ...spec, capacityFallback: { instanceTypes } } });
  expect(tried(scenario)).toEqual(['m5.large', 'm5a.large', 'm6i.large']);
  const message = expect.stringMatching(/m6g.large is arm64.*z9.huge does not exist/);
  await scenario.condition(awsMachine, 'FallbackTypesUsable', { status: 'False', message });
});

test.concurrent('a launch in doubt stays put, whatever runs out meanwhile', async ({ scenario }) => {
  const { aws } = scenario;
  await readyCluster(scenario, twoZones);
  aws.configure({ lag: untilFinished });
  aws.loseReply('RunInstances', () => void runOutOf(scenario, /^m5\./));
  const { awsMachine } = await scenario.machine('worker', { spec });
  await eventually(() => aws.calls({ outcome: 'InsufficientInstanceCapacity' }).length > 1);
  const sent = aws.calls('RunInstances');
  const [lost, ...retries] = sent.slice(sent.findIndex(({ outcome }) => outcome === 'lost'));
  expect(retries.map(({ params }) => params)).toEqual(retries.map(() => lost.params));
  await aws.finishWaits();
  await scenario.ready(awsMachine);
  expect(await allInstances(scenario)).toMatchObject([{ InstanceType: 'm5.large' }]);
});

test.concurrent(
  'with nothing left a machine keeps asking, under new tokens, and deletes at once',
  async ({ scenario }) => {
    const { aws } = scenario;
    await readyCluster(scenario);
    const shortage = runOutOf(scenario, /./);
    const [kept, dropped] = [await scenario.machine('kept', { spec }), await scenario.machine('dropped', { spec })];
    const failure = {
      reason: 'InstanceProvisionFailed',
      message: expect.stringContaining('InsufficientInstanceCapacity'),
    };
    for (const { awsMachine } of [kept, dropped]) await scenario.condition(awsMachine, 'Ready', failure);
    await scenario.delete(dropped.machine);
    shortage.remove();
    await scenario.ready(kept.awsMachine);
    const tokens = aws.calls('RunInstances').map(({ params }) => text(params, 'ClientToken'));
    expect(new Set(tokens).size).toBe(tokens.length);
    expect([(await allInstances(scenario)).length, (await storedData(scenario)).length]).toEqual([1, 1]);
  },
);

test.concurrent('a crowd falls back together', async ({ scenario }) => {
  await readyCluster(scenario);
  const shortage = runOutOf(scenario, /^m5\./);
  const workers = await crowd(scenario, 12, 'worker', spec);
  for (const { awsMachine } of workers) {
    await scenario.ready(awsMachine);
    expect((await instanceOf(scenario, awsMachine)).InstanceType).toBe('m5a.large');
  }
  expect(shortage.hits).toBeLessThan(workers.length);
  expect([(await allInstances(scenario)).length, (await storedData(scenario)).length]).toEqual([12, 12]);
});

test.concurrent('a launch in doubt is not forgotten when its data changes', async ({ scenario }) => {
  const { aws, kube } = scenario;
  await readyCluster(scenario);
  aws.configure({ lag: untilFinished });
  aws.loseReply('RunInstances', () => {
    aws.throttle('RunInstances');
    return kube.patch(scenario.ref('Secret', 'data'), { stringData: { value: 'new' } });
  });
  const { awsMachine } = await scenario.machine('worker', { owner: await bootstrapSecret(scenario, 'data', 'old') });
  await scenario.condition(awsMachine, 'Ready', { message: expect.stringContaining('an earlier launch') });
  await kube.delete(awsMachine);
  await scenario.condition(awsMachine, 'InstanceReady', { reason: 'Deleting' });
  await aws.finishWaits();
  await scenario.gone(awsMachine);
  expect(await liveInstances(scenario)).toEqual([]);
});

test.concurrent('an instance that CAPA left unsaved is deleted without a wait', async ({ scenario }) => {
  const { aws, kube, namespace } = scenario;
  await readyCluster(scenario);
  const { ImageId, SubnetId } = (await launch(scenario, 'model')).instance;
  const tags = {
    Name: 'left',
    MachineName: `${namespace}/left`,
    'sigs.k8s.io/cluster-api-provider-aws/cluster/test': 'owned',
  };
  const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  const TagSpecifications = [{ ResourceType: 'instance' as const, Tags }];
  await aws.ec2.runInstances({ ImageId, SubnetId, TagSpecifications, MinCount: 1, MaxCount: 1 });
  const paused = 'cluster.x-k8s.io/paused';
  const { awsMachine } = await scenario.machine('left', {
    metadata: { finalizers: ['awsmachine.infrastructure.cluster.x-k8s.io'], annotations: { [paused]: '' } },
    spec: { cloudInit: { secretPrefix: 'aws.cluster.x-k8s.io/left', secretCount: 1 } },
  });
  await scenario.condition(awsMachine, 'Paused');
  await kube.delete(awsMachine);
  await kube.patch(awsMachine, { metadata: { annotations: { [paused]: null } } });
  await scenario.gone(awsMachine);
  expect(await liveInstances(scenario)).toHaveLength(1);
});
