import { expect } from 'vitest';
import { awsWrites } from './support/backups.ts';
import { condition, eventually, lose, Scenario, untilFinished, useSandbox } from './support/index.ts';
import {
  countKinds,
  defaultInventory,
  expectEmptyAfterDeleting,
  inVpc,
  readyCluster,
  routesOf,
  rulesOf,
  tagsOf,
} from './support/network.ts';

const { test } = useSandbox();
const ownerId = 'capstan.cluster.x-k8s.io/owner-id';

test.concurrent(
  "a default cluster has CAPA's layout, names and tags, and leaves nothing behind",
  async ({ scenario }) => {
    const { ec2 } = scenario.aws;
    const { cluster, awsCluster, spec, status, vpcId } = await readyCluster(scenario);
    expect(await countKinds(scenario)).toEqual(defaultInventory);

    const zones = ['a', 'b', 'c'].map((zone) => scenario.region + zone);
    expect(spec.network.subnets.map(({ id, cidrBlock }) => [id, cidrBlock])).toEqual(
      zones.flatMap((zone, i) => [
        [`test-subnet-public-${zone}`, `10.0.${16 * i}.0/20`],
        [`test-subnet-private-${zone}`, `10.0.${64 * (i + 1)}.0/18`],
      ]),
    );
    for (const { isPublic, resourceID, availabilityZone } of spec.network.subnets) {
      const nat = spec.network.subnets.find(
        (other) => other.isPublic && other.availabilityZone === availabilityZone,
      ).natGatewayId;
      expect(await routesOf(scenario, resourceID)).toEqual({
        '0.0.0.0/0': isPublic ? spec.network.vpc.internetGatewayId : nat,
      });
    }
    const { Subnets } = await ec2.describeSubnets(inVpc(vpcId));
    expect(
      Subnets.filter((subnet) => subnet.MapPublicIpOnLaunch).map((subnet) => tagsOf(subnet)['kubernetes.io/role/elb']),
    ).toEqual(['1', '1', '1']);
    expect(
      (await ec2.describeVpcAttribute({ VpcId: vpcId, Attribute: 'enableDnsHostnames' })).EnableDnsHostnames.Value,
    ).toBe(true);

    const { metadata } = await scenario.kube.get(awsCluster);
    expect(metadata.finalizers).toEqual(['awscluster.infrastructure.cluster.x-k8s.io']);
    expect(tagsOf((await ec2.describeVpcs({ VpcIds: [vpcId] })).Vpcs[0])).toEqual({
      Name: 'test-vpc',
      'sigs.k8s.io/cluster-api-provider-aws/cluster/test': 'owned',
      'sigs.k8s.io/cluster-api-provider-aws/role': 'common',
      'capstan:owner-id': `${metadata.annotations[ownerId]}@${scenario.namespace}/AWSCluster/test`,
    });
    expect(await rulesOf(scenario, vpcId, 'test-node')).toEqual([
      '4 test-controlplane',
      '4 test-node',
      'tcp 10250 test-controlplane',
      'tcp 10250 test-node',
      'tcp 179 test-controlplane',
      'tcp 179 test-node',
      'tcp 30000-32767 10.0.0.0/16',
    ]);
    expect(spec.controlPlaneEndpoint).toEqual({ host: status.networkStatus.apiServerElb.dnsName, port: 6443 });
    expect(status.failureDomains).toEqual(Object.fromEntries(zones.map((zone) => [zone, { controlPlane: true }])));
    await eventually(async () => {
      expect((await scenario.kube.list('Event', scenario.namespace)).map(({ message }) => message)).toContain(
        'create the VPC',
      );
    });
    await expectEmptyAfterDeleting(scenario, cluster);
  },
);

test.concurrent('the load balancer and the NAT gateways are provisioned side by side', async ({ scenario }) => {
  scenario.aws.configure({ natPending: untilFinished, balancerProvisioning: untilFinished });
  const { cluster, awsCluster } = await scenario.cluster();
  await eventually(async () => expect(await countKinds(scenario)).toEqual(defaultInventory));
  await scenario.condition(awsCluster, 'NatGatewaysReady', { status: 'False', reason: 'NatGatewaysCreationStarted' });
  expect((await scenario.kube.get(awsCluster)).status.ready).toBe(false);
  await scenario.aws.finishWaits();
  await scenario.ready(cluster);
});

test.concurrent(
  'a denied call is named in a condition, backs off, and stops only what depends on it',
  async ({ scenario }) => {
    const denial = scenario.aws.deny('CreateInternetGateway');
    const { awsCluster } = await scenario.cluster();
    const { message } = await scenario.condition(awsCluster, 'InternetGatewayReady', {
      status: 'False',
      reason: 'InternetGatewayFailed',
    });
    expect(message).toMatch(/ec2:CreateInternetGateway was denied.*IAM policy/);
    await scenario.condition(awsCluster, 'ClusterSecurityGroupsReady');
    await scenario.condition(awsCluster, 'Ready', { status: 'False', message });

    await eventually(() => expect(denial.hits).toBeGreaterThanOrEqual(5));
    const [third, fourth, fifth] = scenario.aws
      .calls('CreateInternetGateway')
      .slice(2, 5)
      .map(({ time }) => time);
    // Lower bounds only: a slow machine lengthens them.
    expect(fifth - third).toBeGreaterThan(4000);
    expect(fifth - fourth).toBeGreaterThan(2000);
    denial.remove();
    await scenario.ready(awsCluster);
    expect(await countKinds(scenario)).toEqual(defaultInventory);
  },
);

test.concurrent('nothing happens while a cluster is paused', async ({ scenario }) => {
  const { cluster, awsCluster } = await scenario.cluster({ owner: { spec: { paused: true } } });
  // Core leaves a paused Cluster's objects unowned, but a moved one has its owner already.
  const ownerReferences = [
    { apiVersion: cluster.apiVersion, kind: 'Cluster', name: 'test', uid: cluster.metadata.uid },
  ];
  await scenario.kube.patch(awsCluster, { metadata: { ownerReferences } });
  await scenario.condition(awsCluster, 'Paused');
  await scenario.kube.patch(awsCluster, { metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } } });
  await scenario.quiet(1000);
  await scenario.kube.patch(cluster, { spec: { paused: false } });
  await scenario.quiet();
  expect(scenario.aws.calls()).toEqual([]);
  await scenario.kube.patch(awsCluster, { metadata: { annotations: { 'cluster.x-k8s.io/paused': null } } });
  expect(condition(await scenario.ready(awsCluster), 'Paused')).toMatchObject({ status: 'False' });
});

test.concurrent('an externally managed cluster gets no write at all', async ({ scenario }) => {
  const { awsCluster } = await scenario.cluster({
    metadata: { annotations: { 'cluster.x-k8s.io/managed-by': 'terraform' } },
  });
  await scenario.until(awsCluster, ({ metadata }) => metadata.ownerReferences?.length === 1);
  await scenario.quiet();
  expect([scenario.aws.calls(), scenario.kubeWrites()]).toEqual([[], []]);
});

test.concurrent('wiped status is rebuilt from AWS without a write to it', async ({ scenario }) => {
  const { awsCluster, status } = await readyCluster(scenario);
  await scenario.quiet();
  scenario.forget();
  await scenario.kube.patch(awsCluster, { status: null }, 'status');
  const rebuilt = await scenario.ready(awsCluster);
  expect(rebuilt.status.networkStatus).toEqual(status.networkStatus);
  expect(scenario.aws.writes()).toEqual([]);
});

test.concurrent('the deletion at the end of a move touches nothing in AWS', async ({ scenario }) => {
  const { awsCluster } = await readyCluster(scenario);
  await scenario.quiet();
  scenario.forget();
  const annotations = {
    'clusterctl.cluster.x-k8s.io/delete-for-move': '',
    [ownerId]: null,
    'capstan.cluster.x-k8s.io/journal': null,
  };
  await scenario.kube.patch(awsCluster, { metadata: { annotations } });
  await scenario.kube.delete(awsCluster);
  await scenario.quiet();
  expect(scenario.aws.writes()).toEqual([]);
});

test.concurrent('a lost owner id is taken back from AWS', async ({ scenario }) => {
  const { cluster, awsCluster } = await readyCluster(scenario);
  await scenario.quiet();
  const id = (await scenario.kube.get(awsCluster)).metadata.annotations[ownerId];
  scenario.forget();
  await lose(scenario.kube, awsCluster, { metadata: { annotations: null } });
  await scenario.until(awsCluster, ({ metadata }) => metadata.annotations?.[ownerId] === id);
  await scenario.quiet();
  expect(awsWrites(scenario)).toEqual([]);
  await expectEmptyAfterDeleting(scenario, cluster);
});

test.concurrent('clusters of one name in two namespaces never touch each other', async ({ scenario, sandbox }) => {
  const namespace = `${scenario.namespace}-other`;
  await sandbox.kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  const other = new Scenario(sandbox, namespace, scenario.region);
  const first = await readyCluster(scenario);
  const before = await scenario.aws.inventory();
  const second = await readyCluster(other);
  expect(second.vpcId).not.toBe(first.vpcId);
  await expectEmptyAfterDeleting(other, second.cluster, before);
});
