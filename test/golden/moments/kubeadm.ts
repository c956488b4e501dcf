// Moments of clusters with an AWSCluster.
import { generateKeyPairSync } from 'node:crypto';
import { expect } from 'vitest';
import type { Call } from '../../../sandbox/gateway/calls.ts';
import { ref } from '../../../sandbox/kube/client.ts';
import { merge, strings, type Tree } from '../../../sandbox/tree.ts';
import { eventually } from '../../../sandbox/wait.ts';
import { capaBalancer, capaGroup, capaGroups, capaInstance, capaNetwork } from '../../envtest/support/capa.ts';
import { bootstrapSecret, crowd } from '../../envtest/support/machines.ts';
import { borrowedVpc } from '../../envtest/support/network.ts';
import { joinData, nodeProfile, Pool } from '../../envtest/support/pools.ts';
import type { Recording } from '../support/recording.ts';
import { untilReady } from '../support/sequel.ts';
import type { Moment } from './moment.ts';

const ignitionData = JSON.stringify({ ignition: { version: '3.4.0' } });
const ignition = { ignition: { version: '3.4' } };
const classic = { loadBalancerType: 'classic', additionalListeners: [{ port: 9345 }] };
const newType = { awsLaunchTemplate: { instanceType: 'm5.large' } };
const naming = (name: string) => (call: Call) => strings(call.params).includes(name);
const isShared = ({ params }: Call) => Number(params.MaxCount) > 1;
const numberedTags = (prefix: string, count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, 'x']));

async function createCluster(site: Recording, spec: Tree = {}) {
  const defaults = { identityRef: site.identityRef, network: { vpc: { availabilityZoneUsageLimit: 1 } } };
  await site.addKubeconfig();
  return (await site.cluster({ spec: merge(defaults, spec) })).awsCluster;
}

const bucket = ({ namespace }: Recording, more: Tree = {}) => ({
  name: `cluster-api-provider-aws-${namespace}`,
  controlPlaneIAMInstanceProfile: 'control-plane.cluster-api-provider-aws.sigs.k8s.io',
  nodesIAMInstanceProfiles: [nodeProfile],
  ...more,
});

/** Makes what the user brings for a DNS name and an issuer, and gives the spec of a cluster with every optional part. */
async function optionalParts(site: Recording): Promise<Tree> {
  const { HostedZone } = await site.aws.route53.createHostedZone({ Name: 'example.com', CallerReference: 'test' });
  await site.markForeign();
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  await site.create({
    ...{ apiVersion: 'v1', kind: 'Secret' },
    metadata: { name: 'test-sa', labels: { 'cluster.x-k8s.io/cluster-name': 'test' } },
    stringData: { 'tls.crt': publicKey.export({ type: 'spki', format: 'pem' }) },
  });
  const web = { description: 'web', protocol: 'tcp', fromPort: 80, toPort: 80, cidrBlocks: ['198.51.100.0/24'] };
  return {
    network: { additionalNodeIngressRules: [web], additionalControlPlaneIngressRules: [web] },
    controlPlaneDNS: { name: 'api.example.com', hostedZoneID: HostedZone.Id.split('/').at(-1) },
    s3Bucket: bucket(site),
    bastion: { enabled: true },
    serviceAccountIssuer: {},
    additionalTags: { team: 'red' },
  };
}

async function ignitionMachine(site: Recording, name: string): Promise<void> {
  await site.machine(name, { spec: ignition, owner: await bootstrapSecret(site, name, ignitionData, 'ignition') });
}

const ignitionPool = (site: Recording, name: string) =>
  new Pool(site, name).create({ replicas: 1, spec: ignition, format: 'ignition', data: ignitionData });

async function settledManaged(site: Recording): Promise<void> {
  const { ec2, s3 } = site.aws;
  const { TransitGatewayId } = (await ec2.createTransitGateway({})).TransitGateway;
  const targetBucket = 'golden-access-logs';
  await s3.createBucket({ Bucket: targetBucket, CreateBucketConfiguration: { LocationConstraint: site.region } });
  await s3.putBucketAcl({
    ...{ Bucket: targetBucket, GrantWrite: 'uri=http://acs.amazonaws.com/groups/s3/LogDelivery' },
    GrantReadACP: 'uri=http://acs.amazonaws.com/groups/s3/LogDelivery',
  });
  const more = {
    network: {
      vpc: { ipv6: {}, secondaryCidrBlocks: [{ ipv4CidrBlock: '10.1.0.0/16' }] },
      additionalRoutes: [{ destination: '172.16.0.0/12', transitGatewayId: TransitGatewayId }],
    },
    s3Bucket: { accessLogging: { targetBucket } },
    controlPlaneLoadBalancer: { additionalListeners: [{ port: 9345 }] },
  };
  const awsCluster = await createCluster(site, merge(await optionalParts(site), more));
  await site.machine('control-plane', { controlPlane: true });
  await site.machine('worker');
  await site.machine('in-ssm', { spec: { cloudInit: { secureSecretsBackend: 'ssm-parameter-store' } } });
  await site.machine('on-host', { spec: { tenancy: 'host', hostAffinity: 'host', dynamicHostAllocation: {} } });
  await ignitionMachine(site, 'ignited');
  await ignitionPool(site, 'in-s3');
  const lifecycleHooks = [{ name: 'audit', lifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING' }];
  const rolled = await new Pool(site, 'rolled').start({ replicas: 1, spec: { additionalTags: { tier: 'web' } } });
  await untilReady(site);
  await site.sandbox.core.join(site.ref('Machine', 'control-plane'));
  const [replaced] = await rolled.instanceIds();
  await rolled.edit(newType);
  await rolled.refreshed('Successful');
  await site.gone(site.ref('AWSMachine', `rolled-${replaced}`));
  await site.kube.patch(rolled.owner, {
    metadata: { annotations: { 'cluster.x-k8s.io/replicas-managed-by': 'autoscaler' } },
  });
  for (const version of [3, 4, 5]) {
    await rolled.setData(joinData(`token${version}.0123456789abcdef`));
    await rolled.atVersion(version);
  }
  await rolled.edit({ lifecycleHooks, suspendProcesses: { processes: { azRebalance: true } } });
  for (const type of ['OIDCProviderReady', 'ServiceAccountKeysPublished', 'InstanceEventsReady'])
    await site.condition(awsCluster, type);
  await untilReady(site);
}

async function settledBorrowed(site: Recording): Promise<void> {
  const { network, vpcId: VpcId, privateId: SubnetId } = await borrowedVpc(site);
  const { NetworkInterfaceId } = (await site.aws.ec2.createNetworkInterface({ SubnetId })).NetworkInterface;
  const { GroupId } = await site.aws.ec2.createSecurityGroup({ VpcId, GroupName: 'office', Description: 'office' });
  await site.markForeign();
  await createCluster(site, {
    network: merge(network, { vpc: { secondaryCidrBlocks: [{ ipv4CidrBlock: '10.10.0.0/16' }] } }),
    controlPlaneLoadBalancer: { ...classic, additionalSecurityGroups: [GroupId] },
    secondaryControlPlaneLoadBalancer: { name: 'inside', loadBalancerType: 'nlb', scheme: 'internal' },
  });
  await site.machine('control-plane', { controlPlane: true });
  await site.machine('own-interface', { spec: { networkInterfaces: [NetworkInterfaceId] } });
  site.aws.fail({ action: 'RunInstances', when: naming('c5.large') }, 'InsufficientInstanceCapacity', 'None left', 500);
  const fallback = { instanceType: 'c5.large', capacityFallback: { instanceTypes: ['m5a.large'] } };
  await site.machine('second-choice', { spec: fallback });
  await untilReady(site);
  await crowd(site, 8, 'worker', { subnet: { id: SubnetId } });
  await untilReady(site);
  await eventually(() => site.aws.calls({ action: 'RunInstances', when: isShared }).length > 0);
}

async function settledAfterTakeover(site: Recording): Promise<void> {
  const heldByCapa = (kind: string) => ({ finalizers: [`${kind}.infrastructure.cluster.x-k8s.io`] });
  const { network, natIp } = await capaNetwork(site);
  const [front, back] = network.subnets.map(({ resourceID }) => resourceID);
  const groups = await capaGroups(site, network.vpc.id, natIp);
  const { DNSName: host } = await capaBalancer(site, network.vpc.id, front, groups['apiserver-lb']);
  const nodeGroups = [groups.node, groups.lb];
  await site.addKubeconfig();
  await site.cluster({
    metadata: heldByCapa('awscluster'),
    spec: { identityRef: site.identityRef, network, controlPlaneEndpoint: { host, port: 6443 } },
  });
  const instance = await capaInstance(site, 'worker', 'node', back, nodeGroups);
  await site.machine('worker', { metadata: heldByCapa('awsmachine'), spec: instance });
  const group = await capaGroup(site, 'pool', back, nodeGroups);
  await new Pool(site, 'pool').start({ metadata: heldByCapa('awsmachinepool'), spec: group });
  await untilReady(site);
}

/** 43 additional tags fill a subnet and a pool's instances. Someone else's tags fill the rest. */
async function settledWithFullTags(site: Recording): Promise<void> {
  const { ec2, elbv2, autoScaling, secretsManager } = site.aws;
  await createCluster(site, { additionalTags: numberedTags('t', 43) });
  await site.machine('control-plane', { controlPlane: true });
  await new Pool(site, 'pool').start({ replicas: 1 });
  await untilReady(site);
  await site.untilWritesEnd();
  for (const { kind, id, tags } of await site.resources()) {
    const used = Object.keys(tags).filter((key) => !key.startsWith('aws:')).length;
    if (used === 0 || used >= 50) continue;
    const Tags = Object.entries(numberedTags('other', 50 - used)).map(([Key, Value]) => ({ Key, Value }));
    const onGroup = { ResourceId: id, ResourceType: kind, PropagateAtLaunch: false };
    if (kind === 'auto-scaling-group')
      await autoScaling.createOrUpdateTags({ Tags: Tags.map((tag) => ({ ...tag, ...onGroup })) });
    else if (kind === 'secret') await secretsManager.tagResource({ SecretId: id, Tags });
    else if (id.startsWith('arn:aws:elasticloadbalancing')) await elbv2.addTags({ ResourceArns: [id], Tags });
    else await ec2.createTags({ Resources: [id], Tags });
  }
}

/** Only the journal knows of the VPC, which AWS does not show yet. */
async function creatingVpc(site: Recording): Promise<void> {
  site.hold('lag');
  await Promise.all([site.unanswered('CreateVpc'), createCluster(site)]);
}

async function creatingParts(site: Recording): Promise<void> {
  site.hold('natPending', 'distributionDeploying', 'dnsPropagating');
  const stops = ['CreateNatGateway', 'CreateListener', 'PutBucketPolicy'].map((action) => site.unanswered(action));
  await createCluster(site, await optionalParts(site));
  await site.machine('control-plane', { controlPlane: true });
  await Promise.all(stops);
}

async function creatingMachines(site: Recording): Promise<void> {
  await createCluster(site, { s3Bucket: bucket(site) });
  await untilReady(site);
  await Promise.all([site.unanswered('RunInstances', isShared), crowd(site, 8)]);
  const failing = (type: string, code: string) =>
    site.aws.fail({ action: 'RunInstances', when: naming(type) }, code, code, 500);
  site.faults.push(failing('c5.large', 'InsufficientInstanceCapacity'));
  const fallback = { instanceType: 'c5.large', capacityFallback: { instanceTypes: ['m5a.large'] } };
  await Promise.all([
    site.unanswered('RunInstances', naming('m5a.large')),
    site.machine('second-choice', { spec: fallback }),
  ]);
  const serverError = failing('r5.large', 'InternalError');
  site.faults.push(serverError);
  await site.machine('in-doubt', { spec: { instanceType: 'r5.large' } });
  await eventually(() => serverError.hits > 0);
  await Promise.all([
    site.unanswered('RunInstances', naming('control-plane')),
    site.machine('control-plane', { controlPlane: true }),
    site.unheard('RunInstances', naming('ignited')),
    ignitionMachine(site, 'ignited'),
    site.unanswered('CreateSecret', naming('storing')),
    site.machine('storing', { spec: { instanceType: 't3.small' } }),
    site.unanswered('CreateLaunchTemplate', naming('template-only')),
    ignitionPool(site, 'template-only'),
    site.unanswered('CreateAutoScalingGroup', naming('grouped')),
    new Pool(site, 'grouped').create({ replicas: 1 }),
  ]);
}

/** No kubelet ends it, so it holds up a drain until the recorder removes it. */
function addSlowPod(site: Recording, nodeName: string) {
  const spec = { nodeName, containers: [{ name: 'main', image: 'app' }] };
  return site.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: nodeName }, spec });
}

async function rollingPools(site: Recording): Promise<void> {
  await createCluster(site);
  const names = ['versioned', 'started', 'joining', 'draining'];
  const [versioned, started, joining, draining] = await Promise.all(
    names.map((name) => new Pool(site, name).start({ replicas: name === 'draining' ? 2 : 1 })),
  );
  const [doomed] = await (await new Pool(site, 'shrinking').start({ replicas: 1 })).instanceIds();
  const healing = await new Pool(site, 'healing').start({ spec: { unhealthyNodes: { replace: true } } });
  await healing.condition('NodesHealthy');
  const [unhealthy] = await healing.instanceIds();
  const longNotReady = { type: 'Ready', status: 'False', lastTransitionTime: '2020-01-01T00:00:00Z' };
  const doomedMachine = site.ref('Machine', `shrinking-${doomed}`);
  await site.ready(doomedMachine);
  await untilReady(site);
  for (const id of await draining.instanceIds()) await addSlowPod(site, id);
  await Promise.all([
    site.unanswered('CreateLaunchTemplateVersion', versioned.own().when),
    site.unanswered('StartInstanceRefresh', started.own().when),
    site.unheard('CompleteLifecycleAction', joining.own().when),
    draining.inState('Terminating:Wait', 1),
    site.unanswered(/SetInstanceHealth|TerminateInstance/, naming(unhealthy)),
    site.kube.patchStatus(ref('Node', undefined, unhealthy), { conditions: [longNotReady] }),
    site.unheard('CompleteLifecycleAction', naming(doomed)),
    site.kube.delete(doomedMachine),
    ...[versioned, started, joining, draining].map((pool) => pool.edit(newType)),
  ]);
}

async function deletingMachines(site: Recording): Promise<void> {
  await createCluster(site, { s3Bucket: bucket(site), controlPlaneLoadBalancer: classic });
  await site.machine('control-plane', { controlPlane: true });
  await site.machine('worker');
  await ignitionMachine(site, 'ignited');
  await ignitionPool(site, 'in-s3');
  await untilReady(site);
  site.hold('instanceShuttingDown');
  const stops = ['TerminateInstances', 'DeleteAutoScalingGroup'].map((action) => site.unanswered(action));
  await Promise.all([...stops, site.kube.delete(site.ref('Cluster', 'test'))]);
}

async function deletingParts(site: Recording): Promise<void> {
  const awsCluster = await createCluster(site, await optionalParts(site));
  await site.condition(awsCluster, 'OIDCProviderReady');
  await untilReady(site);
  // The load balancer that this replaces is still there when the deletion begins.
  await site.kube.patch(awsCluster, { spec: { controlPlaneLoadBalancer: { name: 'second' } } });
  await site.condition(awsCluster, 'LoadBalancerReplaced', { message: expect.stringContaining('stays until') });
  site.hold('natDeleting', 'distributionDeploying', 'instanceShuttingDown');
  await Promise.all([site.unanswered('DeleteLoadBalancer'), site.kube.delete(site.ref('Cluster', 'test'))]);
}

export const kubeadmMoments: Moment[] = [
  { name: 'settled-managed', account: '100000000001', region: 'us-east-2', reach: settledManaged },
  { name: 'settled-borrowed', account: '100000000002', region: 'us-west-2', reach: settledBorrowed },
  { name: 'settled-full-tags', account: '100000000003', region: 'eu-west-1', reach: settledWithFullTags },
  { name: 'settled-takeover', account: '100000000016', region: 'me-south-1', reach: settledAfterTakeover },
  { name: 'creating-vpc', account: '100000000004', region: 'eu-west-2', reach: creatingVpc },
  { name: 'creating-parts', account: '100000000005', region: 'eu-west-3', reach: creatingParts },
  { name: 'creating-machines', account: '100000000006', region: 'eu-central-1', reach: creatingMachines },
  { name: 'rolling-pools', account: '100000000007', region: 'eu-north-1', reach: rollingPools },
  { name: 'deleting-machines', account: '100000000008', region: 'eu-south-1', reach: deletingMachines },
  { name: 'deleting-parts', account: '100000000009', region: 'ap-south-1', reach: deletingParts },
];
