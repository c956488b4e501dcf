import { expect } from 'vitest';
import { eventually, useSandbox } from './support/index.ts';
import { countKinds, defaultInventory, expectEmptyAfterDeleting, readyCluster } from './support/network.ts';

const { test } = useSandbox({ manager: { flags: ['--aws-consistency-window=20s', '--sync-period=4s'] } });

const creates = [
  'CreateVpc',
  'CreateSubnet',
  'CreateInternetGateway',
  'AllocateAddress',
  'CreateNatGateway',
  'CreateRouteTable',
  'CreateSecurityGroup',
  'CreateLoadBalancer',
  'CreateTargetGroup',
  'CreateListener',
];

async function expectExactlyOneOfEach(scenario) {
  await scenario.aws.finishWaits();
  expect(await countKinds(scenario)).toEqual(defaultInventory);
  const [{ LoadBalancerArn }] = (await scenario.aws.elbv2.describeLoadBalancers({})).LoadBalancers;
  expect((await scenario.aws.elbv2.describeListeners({ LoadBalancerArn })).Listeners).toHaveLength(1);
  // Not even a twin that was removed again.
  const sent = (action) =>
    scenario.aws.calls({ action, when: ({ outcome }) => ['ok', 'lost'].includes(outcome) }).length;
  expect(['CreateVpc', 'CreateInternetGateway', 'AllocateAddress'].map(sent)).toEqual([1, 1, 3]);
}

test.concurrent('every create loses its reply while new resources stay invisible', async ({ scenario }) => {
  scenario.aws.configure({ lag: 1500 });
  const faults = creates.map((action) => scenario.aws.loseReply(action));
  const { cluster } = await readyCluster(scenario);
  expect(faults.map(({ hits }) => hits)).toEqual(creates.map(() => 1));
  await expectExactlyOneOfEach(scenario);
  await expectEmptyAfterDeleting(scenario, cluster);
});

test.concurrent(
  'a create that AWS never carried out is sent again once it can no longer turn up',
  async ({ scenario }) => {
    scenario.aws.fail({ action: 'CreateVpc', times: 1 }, 'InternalError', 'An internal error has occurred', 500);
    await readyCluster(scenario);
    expect(await countKinds(scenario)).toEqual(defaultInventory);
  },
);

test.concurrent(
  "an AWS error's request id and cause reach the log, and no condition",
  async ({ scenario, sandbox }) => {
    const cause = `Encoded authorization failure message: ${scenario.namespace}-encoded`;
    scenario.aws.fail('CreateVpc', 'UnauthorizedOperation', `Not allowed. ${cause}`, 403);
    const { awsCluster } = await scenario.cluster();
    await scenario.condition(awsCluster, 'Ready', {
      status: 'False',
      message: expect.stringContaining('Not allowed.'),
    });
    for (const entry of ['An AWS call failed', 'Reconciler error']) {
      await eventually(() =>
        expect(sandbox.manager.log).toMatch(new RegExp(`${entry}.*request id [\\da-f-]{36}.*${cause}`)),
      );
    }
    expect(JSON.stringify((await scenario.kube.get(awsCluster)).status)).not.toMatch(/request id|-encoded/);
  },
);

test.concurrent('twins that turn up later are removed', async ({ scenario }) => {
  const { ec2 } = scenario.aws;
  await readyCluster(scenario);
  const before = await scenario.aws.inventory();
  const like = (kind, ResourceType) => {
    const { tags } = before.find((resource) => resource.kind === kind);
    return {
      TagSpecifications: [{ ResourceType, Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) }],
    };
  };
  await ec2.createVpc({ CidrBlock: '10.0.0.0/16', ...like('vpc', 'vpc') });
  await ec2.createInternetGateway(like('internet-gateway', 'internet-gateway'));
  await ec2.allocateAddress(like('address', 'elastic-ip'));
  await eventually(async () => expect(await scenario.aws.inventory()).toEqual(before));
});

test.concurrent('a cluster that is deleted while its VPC is still invisible leaks nothing', async ({ scenario }) => {
  scenario.aws.configure({ lag: 6000 });
  const lost = scenario.aws.loseReply('CreateVpc');
  const { cluster } = await scenario.cluster();
  await eventually(() => expect(lost.hits).toBe(1));
  await expectEmptyAfterDeleting(scenario, cluster);
});

test('the manager is killed in the middle of every create', async ({ scenario, sandbox }) => {
  scenario.aws.configure({ lag: 1500 });
  // Creates that run side by side share a kill: none of their replies arrives.
  let killing;
  let starting;
  const kill = () =>
    (killing ??= (async () => {
      await starting;
      await sandbox.manager.kill();
      starting = sandbox.manager.start();
      killing = undefined;
    })());
  const faults = creates.map((action) => scenario.aws.loseReply(action, kill));
  const { cluster } = await readyCluster(scenario);
  await starting;
  expect(faults.map(({ hits }) => hits)).toEqual(creates.map(() => 1));
  await expectExactlyOneOfEach(scenario);
  await expectEmptyAfterDeleting(scenario, cluster);
});

test('a restart of a converged manager writes nothing', async ({ scenario, sandbox }) => {
  await readyCluster(scenario, { spec: { additionalTags: { team: 'a' } } });
  await scenario
    .machine('control-plane', { controlPlane: true })
    .then(({ awsMachine }) => scenario.condition(awsMachine, 'Ready'));
  await sandbox.manager.restart({ flags: [] });
  await scenario.quiet();
  scenario.forget();
  await sandbox.manager.restart();
  await eventually(() => expect(scenario.aws.calls('DescribeListeners')).not.toEqual([]));
  await scenario.quiet();
  expect([scenario.aws.writes(), scenario.kubeWrites()]).toEqual([[], []]);
});
