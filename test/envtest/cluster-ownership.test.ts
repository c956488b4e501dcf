import { expect } from 'vitest';
import { capaBalancer, capaGroups, capaNetwork } from './support/capa.ts';
import { eventually, lose, useSandbox } from './support/index.ts';
import { borrowedVpc, expectEmptyAfterDeleting, readyCluster, rulesOf } from './support/network.ts';

const { test } = useSandbox({ manager: { flags: ['--sync-period=4s'] } });

const finalizers = ['awscluster.infrastructure.cluster.x-k8s.io'];
const oneZone = { spec: { network: { vpc: { availabilityZoneUsageLimit: 1 } } } };

test.concurrent(
  'in a borrowed VPC, a cluster that has lost its owner id still deletes all that it made',
  async ({ scenario }) => {
    const { network } = await borrowedVpc(scenario);
    const kinds = async () => (await scenario.aws.inventory()).map(({ kind }) => kind).sort();
    const before = await kinds();
    const { cluster, awsCluster } = await readyCluster(scenario, { spec: { network } });

    await lose(scenario.kube, awsCluster, { metadata: { annotations: null } });
    await scenario.kube.delete(cluster);
    await scenario.gone(cluster);
    await scenario.aws.finishWaits();
    expect(await kinds()).toEqual(before);
  },
);

test.concurrent("a block that a borrowed VPC's owner has come to use stays", async ({ scenario }) => {
  const { ec2 } = scenario.aws;
  const { network, vpcId } = await borrowedVpc(scenario);
  const secondaryCidrBlocks = [{ ipv4CidrBlock: '10.10.0.0/16' }, { ipv4CidrBlock: '10.11.0.0/16' }];
  const spec = { network: { ...network, vpc: { id: vpcId, secondaryCidrBlocks } } };
  const { cluster } = await readyCluster(scenario, { spec });
  await ec2.createSubnet({ VpcId: vpcId, CidrBlock: '10.11.4.0/24' });
  await scenario.delete(cluster);
  const [{ CidrBlockAssociationSet }] = (await ec2.describeVpcs({ VpcIds: [vpcId] })).Vpcs;
  const kept = CidrBlockAssociationSet.filter(({ CidrBlockState }) => CidrBlockState.State === 'associated');
  expect(kept.map(({ CidrBlock }) => CidrBlock)).toEqual(['10.9.0.0/16', '10.11.0.0/16']);
});

test.concurrent('a gateway goes with the cluster even if its reason has left the spec', async ({ scenario }) => {
  const spec = { network: { vpc: { ...oneZone.spec.network.vpc, ipv6: {} } } };
  const { cluster, awsCluster } = await readyCluster(scenario, { spec });
  await scenario.kube.patch(awsCluster, { spec: { network: { vpc: { ipv6: null } } } });
  await expectEmptyAfterDeleting(scenario, cluster);
  expect(scenario.aws.calls('DeleteEgressOnlyInternetGateway')).not.toEqual([]);
});

test.concurrent("a lost NAT gateway of CAPA's comes back with its address", async ({ scenario }) => {
  const { ec2 } = scenario.aws;
  const { network, natIp } = await capaNetwork(scenario);
  const [front] = network.subnets;
  const groups = await capaGroups(scenario, network.vpc.id, natIp);
  const { DNSName } = await capaBalancer(scenario, network.vpc.id, front.resourceID, groups['apiserver-lb']);
  const spec = { network, controlPlaneEndpoint: { host: DNSName, port: 6443 } };
  await readyCluster(scenario, { metadata: { finalizers }, spec });

  await ec2.deleteNatGateway({ NatGatewayId: front.natGatewayId });
  await eventually(async () => {
    const live = (await ec2.describeNatGateways({})).NatGateways.filter(({ State }) => State === 'available');
    expect(live.map(({ NatGatewayAddresses }) => NatGatewayAddresses[0].PublicIp)).toEqual([natIp]);
  });
  expect(scenario.aws.calls('AllocateAddress')).toEqual([]);
});

test.concurrent("under CAPA's defaults, losing a NAT gateway does not open a restricted API", async ({ scenario }) => {
  const { ec2 } = scenario.aws;
  const { network, vpcId } = await borrowedVpc(scenario);
  const office = { description: 'office', protocol: 'tcp', fromPort: 6443, toPort: 6443, cidrBlocks: ['192.0.2.0/24'] };
  await readyCluster(scenario, {
    metadata: { annotations: { 'capstan.cluster.x-k8s.io/defaults': 'capa' } },
    spec: { network, controlPlaneLoadBalancer: { loadBalancerType: 'nlb', ingressRules: [office] } },
  });
  const [{ NatGatewayId }] = (await ec2.describeNatGateways({})).NatGateways;
  await ec2.deleteNatGateway({ NatGatewayId });
  await eventually(async () =>
    expect(await rulesOf(scenario, vpcId, 'test-apiserver-lb')).toEqual(['tcp 6443 192.0.2.0/24']),
  );
});
