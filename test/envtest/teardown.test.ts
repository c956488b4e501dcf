import { expect } from 'vitest';
import { kubernetesVersion } from '../../sandbox/objects.ts';
import {
  kindsLeft,
  neighbour,
  outsideClassic,
  outsideNlb,
  securityGroup,
  tagList,
  zones,
} from './support/balancers.ts';
import { readyEks } from './support/eks.ts';
import { capaImage, condition, eventually, imageId, useSandbox } from './support/index.ts';
import { borrowedVpc, expectEmptyAfterDeleting, readyCluster } from './support/network.ts';
import { Pool } from './support/pools.ts';

const { test } = useSandbox({ manager: { flags: ['--feature-gates=EKSEnableIAM=true'] } });

const annotation = (name) => `aws.cluster.x-k8s.io/${name}`;
const annotate = ({ kube }, object, name, value) =>
  kube.patch(object, { metadata: { annotations: { [annotation(name)]: value } } });
const ofCluster = (name = 'test') => ({ [`kubernetes.io/cluster/${name}`]: 'owned' });
const ofService = (name = 'test') => ({ ...ofCluster(name), 'kubernetes.io/service-name': 'default/web' });
const ofController = { 'elbv2.k8s.aws/cluster': 'test', 'service.k8s.aws/stack': 'default/web' };
const tagged = (ResourceType, tags) => ({ TagSpecifications: [{ ResourceType, Tags: tagList(tags) }] });
const saying = (...parts) => ({ message: expect.stringMatching(parts.map((part) => `(?=.*${part})`).join('')) });

async function smallCluster(scenario, metadata = {}) {
  const found = await readyCluster(scenario, { metadata, spec: { network: zones() } });
  const [publicId, privateId] = found.spec.network.subnets.map(({ resourceID }) => resourceID);
  return { ...found, publicId, privateId, nodeGroup: found.status.networkStatus.securityGroups.node.id };
}

function allow({ aws }, GroupId, source) {
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 80, ToPort: 80, UserIdGroupPairs: [{ GroupId: source }] }];
  return aws.ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
}

async function launch({ aws }, SubnetId, SecurityGroupIds, tags) {
  const request = {
    ImageId: imageId(capaImage(kubernetesVersion)),
    MinCount: 1,
    MaxCount: 1,
    SubnetId,
    SecurityGroupIds,
    ...tagged('instance', tags),
  };
  return (await aws.ec2.runInstances(request)).Instances[0].InstanceId;
}

async function networkInterface({ aws }, request) {
  return (await aws.ec2.createNetworkInterface(request)).NetworkInterface.NetworkInterfaceId;
}

async function volume({ aws, region }, name = 'test') {
  const tags = { ...ofCluster(name), 'kubernetes.io/created-for/pv/name': 'pvc-1' };
  return (await aws.ec2.createVolume({ AvailabilityZone: `${region}a`, Size: 1, ...tagged('volume', tags) })).VolumeId;
}

test.concurrent('what the workload cluster made goes with it, but its volumes stay', async ({ scenario }) => {
  const { ec2 } = scenario.aws;
  const { cluster, vpcId, publicId, privateId, nodeGroup } = await smallCluster(scenario);
  const [elbGroup, trafficGroup] = [
    await securityGroup(scenario, vpcId, 'k8s-elb-a1', ofCluster()),
    await securityGroup(scenario, vpcId, 'k8s-traffic-test', ofController),
  ];
  await Promise.all([allow(scenario, nodeGroup, elbGroup), allow(scenario, elbGroup, trafficGroup)]);
  await Promise.all([allow(scenario, trafficGroup, elbGroup), allow(scenario, trafficGroup, nodeGroup)]);
  // More than one page, and more than one call's worth of tags.
  scenario.aws.configure({ pageSize: 5 });
  for (let i = 0; i < 22; i++) await outsideClassic(scenario, `a${i}`, [publicId], ofService(), [elbGroup]);
  const placed = { VpcId: vpcId, Subnets: [publicId] };
  await outsideNlb(scenario, { ...placed, Name: 'ccm', groupName: 'k8s-ccm', tags: ofService() });
  await outsideNlb(scenario, {
    ...placed,
    Name: 'lbc',
    groupName: 'k8s-lbc',
    tags: ofController,
    SecurityGroups: [trafficGroup],
  });
  await launch(scenario, privateId, [nodeGroup], { ...ofCluster(), 'karpenter.sh/nodepool': 'default' });
  await networkInterface(scenario, {
    SubnetId: privateId,
    Groups: [nodeGroup],
    Description: 'aws-K8S-i-0123456789abcdef0',
  });
  await networkInterface(scenario, {
    SubnetId: privateId,
    ...tagged('network-interface', { 'cluster.k8s.amazonaws.com/name': 'test' }),
  });
  const peer = (await ec2.createVpc({ CidrBlock: '10.8.0.0/16' })).Vpc.VpcId;
  const { VpcPeeringConnection } = await ec2.createVpcPeeringConnection({ VpcId: peer, PeerVpcId: vpcId });
  await ec2.acceptVpcPeeringConnection({ VpcPeeringConnectionId: VpcPeeringConnection.VpcPeeringConnectionId });
  const data = await volume(scenario);

  await scenario.delete(cluster);
  expect((await scenario.aws.inventory()).map(({ id }) => id).sort()).toEqual([data, peer].sort());
});

test.concurrent("in a borrowed VPC, only what is provably the cluster's goes", async ({ scenario }) => {
  const { network, vpcId, publicId, privateId } = await borrowedVpc(scenario);
  const elsewhere = (
    await scenario.aws.ec2.describeSubnets({ Filters: [{ Name: 'default-for-az', Values: ['true'] }] })
  ).Subnets[0];
  await outsideClassic(scenario, 'other-cluster', [publicId], ofService('other'));
  await outsideNlb(scenario, {
    Name: 'other-vpc',
    groupName: 'other-vpc',
    VpcId: elsewhere.VpcId,
    Subnets: [elsewhere.SubnetId],
    Scheme: 'internal',
    tags: ofService(),
  });
  const shared = await securityGroup(scenario, vpcId, 'shared', { 'kubernetes.io/cluster/test': 'shared' });
  await launch(scenario, elsewhere.SubnetId, undefined, { ...ofCluster(), 'karpenter.sh/nodepool': 'default' });
  await launch(scenario, privateId, [shared], { ...ofCluster('other'), 'karpenter.sh/nodepool': 'default' });
  await networkInterface(scenario, {
    SubnetId: privateId,
    Groups: [shared],
    Description: 'aws-K8S-i-0123456789abcdef0',
  });
  const ids = async () => (await scenario.aws.inventory()).map(({ id }) => id).sort();
  const before = await ids();

  const { cluster } = await readyCluster(scenario, { spec: { network } });
  const group = await securityGroup(scenario, vpcId, 'k8s-elb-a1', ofCluster());
  await allow(scenario, shared, group);
  await outsideClassic(scenario, 'ours', [publicId], ofService(), [group]);

  // A namesake that was refused its groups never ran, so it has nothing to collect.
  const other = await neighbour(scenario);
  const namesake = await other.cluster({ spec: { network } });
  await other.condition(namesake.awsCluster, 'Ready', { reason: 'OwnedByAnotherCluster' });
  await other.delete(namesake.cluster);
  expect(await kindsLeft(scenario, 'classic-load-balancer')).toEqual(['other-cluster', 'ours']);

  await scenario.delete(cluster);
  expect(await ids()).toEqual(before);
});

test.concurrent('collection stops where a namesake shares the VPC', async ({ scenario }) => {
  const { network, vpcId, publicId } = await borrowedVpc(scenario);
  const { cluster, awsCluster } = await readyCluster(scenario, { spec: { network } });
  await securityGroup(scenario, vpcId, 'theirs', {
    'sigs.k8s.io/cluster-api-provider-aws/cluster/test': 'owned',
  });
  await outsideClassic(scenario, 'whose', [publicId], ofService());
  await scenario.kube.delete(cluster);
  await scenario.condition(awsCluster, 'Ready', {
    reason: 'AmbiguousOwnership',
    ...saying('whose', 'a security group'),
  });

  await annotate(scenario, awsCluster, 'external-resource-gc', 'false');
  await scenario.gone(cluster);
  expect(await kindsLeft(scenario, 'classic-load-balancer', 'security-group', 'load-balancer')).toEqual([
    'theirs',
    'whose',
  ]);
});

test.concurrent('whatever else blocks is named', async ({ scenario }) => {
  const { ec2, elb } = scenario.aws;
  const annotations = { [annotation('external-resource-tasks-gc')]: 'target-group,network-interface' };
  const { cluster, awsCluster, vpcId, publicId, privateId, nodeGroup } = await smallCluster(scenario, { annotations });
  await outsideClassic(scenario, 'spared', [publicId], ofService());
  const database = await networkInterface(scenario, { SubnetId: privateId, Description: 'a database' });
  const theirs = await securityGroup(scenario, vpcId, 'theirs');
  await allow(scenario, theirs, nodeGroup);
  scenario.aws.deny('DescribeVpcPeeringConnections');

  await scenario.kube.delete(cluster);
  await scenario.condition(awsCluster, 'InternetGatewayReady', saying('load balancer spared'));
  await scenario.condition(
    awsCluster,
    'ClusterSecurityGroupsReady',
    saying(nodeGroup, `a rule of security group ${theirs}`),
  );
  await elb.deleteLoadBalancer({ LoadBalancerName: 'spared' });
  await scenario.condition(awsCluster, 'SubnetsReady', saying(privateId, database, 'a database'));
  await ec2.deleteNetworkInterface({ NetworkInterfaceId: database });
  const { IpPermissions } = (await ec2.describeSecurityGroups({ GroupIds: [theirs] })).SecurityGroups[0];
  await ec2.revokeSecurityGroupIngress({ GroupId: theirs, IpPermissions });
  await scenario.condition(awsCluster, 'Ready', saying(vpcId, `security group ${theirs}`));
  await ec2.deleteSecurityGroup({ GroupId: theirs });
  await scenario.gone(cluster);
  expect(await scenario.aws.inventory()).toEqual([]);
});

test.concurrent('persistent volumes go on request, unless they may be a predecessor’s', async ({ scenario }) => {
  const [older, foreign] = [await volume(scenario), await volume(scenario, 'other')];
  // Kubernetes keeps creation times to the second.
  await new Promise((resolve) => setTimeout(resolve, 1100));
  const { cluster, awsCluster } = await smallCluster(scenario, {
    annotations: { [annotation('delete-persistent-volumes')]: 'true' },
  });
  await volume(scenario);
  await scenario.kube.delete(cluster);
  await scenario.condition(awsCluster, 'Ready', {
    reason: 'AmbiguousOwnership',
    ...saying(`volumes ${older} are older`),
  });
  expect(scenario.aws.calls('DeleteVolume')).toEqual([]);
  await annotate(scenario, awsCluster, 'delete-persistent-volumes', 'all');
  await scenario.gone(cluster);
  expect((await scenario.aws.inventory()).map(({ id }) => id)).toEqual([foreign]);
});

test.concurrent('persistent volumes stay while a cluster of the same name is in the region', async ({ scenario }) => {
  const annotations = { [annotation('delete-persistent-volumes')]: 'all' };
  const [{ cluster, awsCluster }] = await Promise.all([
    smallCluster(scenario, { annotations }),
    smallCluster(await neighbour(scenario)),
  ]);
  const data = await volume(scenario);
  await scenario.kube.delete(cluster);
  await scenario.condition(awsCluster, 'Ready', { reason: 'AmbiguousOwnership', ...saying(data, 'another cluster') });
  await annotate(scenario, awsCluster, 'delete-persistent-volumes', null);
  await scenario.gone(cluster);
  expect(await kindsLeft(scenario, 'volume', 'vpc')).toEqual(['test-vpc', data]);
});

test.concurrent('deleting every object at once, the AWSCluster first, leaves nothing', async ({ scenario }) => {
  const { cluster, awsCluster } = await smallCluster(scenario);
  const machines = [await scenario.machine('a', { controlPlane: true }), await scenario.machine('b')];
  for (const { awsMachine } of machines) await scenario.condition(awsMachine, 'Ready');
  await scenario.kube.delete(awsCluster);
  await scenario.condition(awsCluster, 'Ready', saying('waiting for the AWSMachines'));
  await Promise.all(
    machines.flatMap(({ machine, awsMachine }) => [awsMachine, machine].map((each) => scenario.kube.delete(each))),
  );
  await expectEmptyAfterDeleting(scenario, cluster);
});

test.concurrent(
  'a protected cluster loses nothing in AWS, though its machines can be replaced',
  async ({ scenario }) => {
    const protection = { annotations: { [annotation('deletion-protection')]: 'true' } };
    const { cluster, awsCluster } = await smallCluster(scenario, protection);
    const [kept, replaced] = [await scenario.machine('a', { controlPlane: true }), await scenario.machine('b')];
    for (const { awsMachine } of [kept, replaced]) await scenario.condition(awsMachine, 'Ready');
    await scenario.delete(replaced.machine);

    await annotate(scenario, cluster, 'deletion-protection', 'true');
    await expect(scenario.kube.delete(cluster)).rejects.toThrow('protected from deletion');
    await expect(scenario.kube.delete(awsCluster)).rejects.toThrow('protected from deletion');
    await annotate(scenario, cluster, 'deletion-protection', null);

    await scenario.quiet(1000);
    scenario.forget();
    await scenario.kube.delete(cluster);
    await scenario.condition(kept.awsMachine, 'Ready', { reason: 'DeletionProtected', ...saying('AWSCluster test') });
    expect(scenario.aws.writes()).toEqual([]);

    const hold = scenario.aws.deny('DeleteVpc');
    await annotate(scenario, awsCluster, 'deletion-protection', null);
    await scenario.until(awsCluster, (object) => condition(object, 'VpcReady').reason === 'DeletingFailed');
    await annotate(scenario, awsCluster, 'deletion-protection', 'true');
    await scenario.condition(awsCluster, 'Ready', { reason: 'DeletionProtected' });
    hold.remove();
    await annotate(scenario, awsCluster, 'deletion-protection', 'false');
    await scenario.gone(cluster);
    expect(await scenario.aws.inventory()).toEqual([]);
  },
);

/** Deletes the Cluster, and ends each fault only once a condition says that its resource is being waited for. */
async function deleteWhileHidden(scenario, kinds, hidden) {
  const { kube, namespace } = scenario;
  const left = new Map(Object.entries(hidden));
  const cluster = scenario.ref('Cluster', 'test');
  await kube.delete(cluster);
  await eventually(async () => {
    const told = JSON.stringify(await Promise.all(kinds.map((kind) => kube.list(kind, namespace))));
    for (const [id, fault] of left) {
      if (!new RegExp(`a recent create \\([^)]*${id}\\)`).test(told)) continue;
      fault.remove();
      left.delete(id);
    }
    return !(await kube.find(cluster));
  });
  expect([...left.keys()], 'not waited for').toEqual([]);
  expect(await scenario.aws.inventory()).toEqual([]);
}

test.concurrent('a cluster and a pool leave nothing that AWS showed and then hid', async ({ scenario }) => {
  const { aws, namespace } = scenario;
  const spec = {
    network: zones(),
    s3Bucket: { name: `${namespace}-hidden`, presignedURLDuration: '1h' },
    bastion: { enabled: true },
  };
  await readyCluster(scenario, { spec });
  await new Pool(scenario, 'pool').start({ replicas: 0 });
  const unlisted = (action) => aws.inject(action, () => undefined);
  await deleteWhileHidden(scenario, ['AWSCluster', 'AWSMachinePool'], {
    group: unlisted('DescribeAutoScalingGroups'),
    template: unlisted('DescribeLaunchTemplates'),
    balancer: unlisted('DescribeLoadBalancers'),
    'target-groups': unlisted('DescribeTargetGroups'),
    bastion: unlisted('DescribeInstances'),
    hidden: aws.fail('GetBucketTagging', 'NoSuchBucket', 'no such bucket', 404),
  });
});

test.concurrent('an EKS cluster leaves nothing that AWS showed and then hid', async ({ scenario, sandbox }) => {
  const { spec } = await scenario.kube.get((await readyEks(scenario)).controlPlane);
  const ofRole = { action: 'GetRole', when: ({ params }) => params.RoleName === spec.roleName };
  await deleteWhileHidden(scenario, ['AWSManagedControlPlane'], {
    'eks-cluster': scenario.aws.fail('DescribeCluster', 'ResourceNotFoundException', 'no such cluster', 404),
    role: sandbox.aws.fail(ofRole, 'NoSuchEntity', 'no such role', 404),
  });
  await expect(scenario.aws.iam.getRole({ RoleName: spec.roleName })).rejects.toThrow(/not found/);
});
