import { expect } from 'vitest';
import { journalAnnotation } from '../../api/annotations.ts';
import { denied } from '../../sandbox/gateway/errors.ts';
import { condition, eventually, useSandbox } from './support/index.ts';
import { allInstances, bootstrapSecret, readyCluster } from './support/machines.ts';
import { tagsOf } from './support/network.ts';
import { Pool } from './support/pools.ts';

// The consistency window keeps its five minutes, so a deletion that waits for it fails the test.
const { test } = useSandbox({ manager: { flags: ['--feature-gates=EventBridgeInstanceState=true'] } });

const loggedBucket = ({ namespace }) => ({
  name: `cluster-api-provider-aws-${namespace}`,
  presignedURLDuration: '1h',
  accessLogging: { targetBucket: 'logs' },
});
const typesOf = ({ status }) => status.conditions.map(({ type }) => type);

test.concurrent('a step that is held up is false, and names what holds it up', async ({ scenario }) => {
  const denial = scenario.aws.deny('CreateSubnet');
  const { awsCluster } = await scenario.cluster();
  await scenario.condition(awsCluster, 'Ready', { reason: 'SubnetsReconciliationFailed' });
  await scenario.condition(awsCluster, 'NatGatewaysReady', {
    status: 'False',
    reason: 'WaitingForDependency',
    message: expect.stringContaining('SubnetsReady'),
  });
  denial.remove();
  await scenario.condition(awsCluster, 'NatGatewaysReady');
});

test.concurrent('a machine with a misspelt type and a fallback is not Ready', async ({ scenario }) => {
  await readyCluster(scenario);
  const spec = { instanceType: 'm5.lrage', capacityFallback: { instanceTypes: ['m5a.large'] } };
  const { awsMachine } = await scenario.machine('misspelt', { spec });
  await scenario.condition(awsMachine, 'Ready', { status: 'False', message: expect.stringContaining('m5.lrage') });
  await scenario.condition(awsMachine, 'InstanceReady', { status: 'False' });
  expect(await allInstances(scenario)).toEqual([]);
});

test.concurrent(
  'a machine without an instance is not InstanceReady when its Secret is unreadable',
  async ({ scenario }) => {
    await readyCluster(scenario);
    scenario.aws.deny('RunInstances');
    const owner = await bootstrapSecret(scenario, 'data', '#cloud-config\n');
    const { awsMachine, machine } = await scenario.machine('worker', { owner });
    await scenario.condition(awsMachine, 'InstanceReady', { message: expect.stringContaining('RunInstances') });
    // No Secret can have this name, so asking for it is an error and not an empty answer.
    await scenario.kube.patch(machine, { spec: { bootstrap: { dataSecretName: 'a%2Fb/..' } } });
    const failed = await scenario.until(
      awsMachine,
      (object) => !condition(object, 'Ready').message.includes('RunInstances'),
    );
    expect(condition(failed, 'Ready')).toMatchObject({ status: 'False', reason: 'ReconcileFailed' });
    expect(condition(failed, 'InstanceReady')).toMatchObject({ status: 'False' });
  },
);

test.concurrent("a pool that leaves Spot loses that feature's condition", async ({ scenario }) => {
  await readyCluster(scenario);
  scenario.aws.deny('DescribeSpotInstanceRequests');
  const pool = await new Pool(scenario, 'spot').start({ spec: { awsLaunchTemplate: { spotMarketOptions: {} } } });
  await pool.condition('SpotInterruptionsWatched', { status: 'False' });
  await pool.edit({ awsLaunchTemplate: { spotMarketOptions: null } });
  await pool.until((object) => expect(typesOf(object)).not.toContain('SpotInterruptionsWatched'));
});

test.concurrent('a bucket that leaves the spec takes its false conditions along', async ({ scenario }) => {
  scenario.aws.deny('PutBucketLogging');
  const awsCluster = await readyCluster(scenario, { s3Bucket: loggedBucket(scenario) });
  await scenario.until(awsCluster, ({ status }) =>
    status.conditions.some(({ type, status }) => type.startsWith('S3') && status === 'False'),
  );
  await scenario.kube.patch(awsCluster, { spec: { s3Bucket: null } });
  await scenario.until(awsCluster, ({ status }) =>
    expect(status.conditions.filter(({ type }) => type.startsWith('S3'))).toMatchObject([
      { type: 'S3BucketCreated', status: 'True' },
    ]),
  );
});

test.concurrent('a tag that leaves the spec while an optional step fails is removed later', async ({ scenario }) => {
  const { aws, kube } = scenario;
  const awsCluster = await readyCluster(scenario, { additionalTags: { team: 'a' } });
  const queueTags = async () => {
    const { QueueUrl } = await aws.sqs.getQueueUrl({ QueueName: 'test-queue' });
    return (await aws.sqs.listQueueTags({ QueueUrl })).Tags;
  };
  await eventually(async () => expect(await queueTags()).toHaveProperty('team'));
  const failure = aws.fail('UntagQueue', 'InvalidParameterValue');
  await kube.patch(awsCluster, { spec: { additionalTags: { team: null } } });
  await eventually(() => expect(failure.hits).toBeGreaterThan(1));
  const { Vpcs } = await aws.ec2.describeVpcs({ VpcIds: [awsCluster.spec.network.vpc.id] });
  expect(tagsOf(Vpcs[0])).not.toHaveProperty('team');
  failure.remove();
  await eventually(async () => expect(await queueTags()).not.toHaveProperty('team'));
});

test.concurrent(
  "a removed tag is someone else's again while an optional step without tags fails",
  async ({ scenario }) => {
    const { aws, kube } = scenario;
    aws.deny('PutBucketLogging');
    const awsCluster = await readyCluster(scenario, {
      s3Bucket: loggedBucket(scenario),
      additionalTags: { team: 'a' },
    });
    const { id } = awsCluster.spec.network.vpc;
    const vpcTags = async () => tagsOf((await aws.ec2.describeVpcs({ VpcIds: [id] })).Vpcs[0]);
    await kube.patch(awsCluster, { spec: { additionalTags: { team: null } } });
    await scenario.until(awsCluster, ({ metadata }) => !metadata.annotations[journalAnnotation].includes('team'));
    await aws.ec2.createTags({ Resources: [id], Tags: [{ Key: 'team', Value: 'theirs' }] });
    await kube.patch(awsCluster, { spec: { additionalTags: { site: 'b' } } });
    await eventually(async () => expect(await vpcTags()).toMatchObject({ site: 'b', team: 'theirs' }));
  },
);

test.concurrent('a cluster that is deleted while its CreateVpc is being denied goes at once', async ({ scenario }) => {
  const deleted = Promise.withResolvers();
  const inFlight = scenario.aws.inject('CreateVpc', async (call) => {
    await deleted.promise;
    throw denied(call);
  });
  const { cluster, awsCluster } = await scenario.cluster();
  await eventually(() => expect(inFlight.hits).toBe(1));
  await scenario.kube.delete(awsCluster);
  await scenario.kube.delete(cluster);
  deleted.resolve();
  await scenario.gone(awsCluster);
  expect(await scenario.aws.inventory()).toEqual([]);
});
