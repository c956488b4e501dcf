// What CAPA makes in AWS for a cluster named `test` in one zone, with its names, tags and rules.
import { createHash } from 'node:crypto';
import { capaTags, outsideNlb, tagList } from './balancers.ts';
import { capaImage, imageId, type Scenario } from './index.ts';
import { joinData, nodeProfile } from './pools.ts';

const cloudProviderTag = { 'kubernetes.io/cluster/test': 'owned' };
const image = { ImageId: imageId(capaImage('v1.33.0')), InstanceType: 't3.large' as const };
const anywhere = '0.0.0.0/0';

function tagged(ResourceType, Name: string, role: string, more = {}) {
  return { TagSpecifications: [{ ResourceType, Tags: tagList({ Name, ...capaTags('test', role), ...more }) }] };
}

/** Returns the `network` that CAPA writes into the spec. */
export async function capaNetwork({ aws: { ec2 }, region }: Scenario) {
  const zone = `${region}a`;
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16', ...tagged('vpc', 'test-vpc', 'common') })).Vpc;
  await ec2.modifyVpcAttribute({ VpcId, EnableDnsHostnames: { Value: true } });
  const made = await ec2.createInternetGateway(tagged('internet-gateway', 'test-igw', 'common'));
  const { InternetGatewayId } = made.InternetGateway;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId });

  async function subnet(role: string, cidrBlock: string, balancerRole: string, target: object) {
    const id = `test-subnet-${role}-${zone}`;
    const tags = tagged('subnet', id, role, { ...cloudProviderTag, [`kubernetes.io/role/${balancerRole}`]: '1' });
    const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: cidrBlock, AvailabilityZone: zone, ...tags }))
      .Subnet;
    const table = tagged('route-table', `test-rt-${role}-${zone}`, 'common', cloudProviderTag);
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId, ...table })).RouteTable;
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: anywhere, ...target });
    await ec2.associateRouteTable({ RouteTableId, SubnetId });
    const facts = { cidrBlock, availabilityZone: zone, zoneType: 'availability-zone', isPublic: role === 'public' };
    return { id, resourceID: SubnetId, routeTableId: RouteTableId, ...facts };
  }

  const front = await subnet('public', '10.0.0.0/17', 'elb', { GatewayId: InternetGatewayId });
  await ec2.modifySubnetAttribute({ SubnetId: front.resourceID, MapPublicIpOnLaunch: { Value: true } });
  const address = await ec2.allocateAddress({ Domain: 'vpc', ...tagged('elastic-ip', 'test-eip-common', 'common') });
  const nat = { SubnetId: front.resourceID, AllocationId: address.AllocationId };
  const { NatGatewayId } = (await ec2.createNatGateway({ ...nat, ...tagged('natgateway', 'test-nat', 'common') }))
    .NatGateway;
  const back = await subnet('private', '10.0.128.0/17', 'internal-elb', { NatGatewayId });
  const tags = { Name: 'test-vpc', ...capaTags('test', 'common') };
  const vpc = { id: VpcId, cidrBlock: '10.0.0.0/16', internetGatewayId: InternetGatewayId, tags };
  return { network: { vpc, subnets: [{ ...front, natGatewayId: NatGatewayId }, back] }, natIp: address.PublicIp };
}

/** Returns the groups' ids by role. */
export async function capaGroups({ aws: { ec2 } }: Scenario, VpcId: string, natIp: string) {
  const ids: Record<string, string> = {};
  for (const role of ['apiserver-lb', 'lb', 'controlplane', 'node']) {
    const names = { GroupName: `test-${role}`, Description: `Kubernetes cluster test: ${role}` };
    const tags = tagged('security-group', names.GroupName, role, role === 'lb' ? cloudProviderTag : {});
    ids[role] = (await ec2.createSecurityGroup({ VpcId, ...names, ...tags })).GroupId;
  }
  const rule = (Description: string, [FromPort, ToPort = FromPort]: number[], ...sources: string[]) => ({
    ...{ IpProtocol: FromPort ? 'tcp' : '4', FromPort, ToPort },
    IpRanges: sources.filter((source) => !ids[source]).map((CidrIp) => ({ CidrIp, Description })),
    UserIdGroupPairs: sources.filter((source) => ids[source]).map((role) => ({ GroupId: ids[role], Description })),
  });
  const cni = [
    rule('bgp (calico)', [179], 'controlplane', 'node'),
    rule('IP-in-IP (calico)', [], 'controlplane', 'node'),
  ];
  const rules = {
    'apiserver-lb': [rule('Kubernetes API', [6443], `${natIp}/32`, anywhere)],
    lb: [rule('Allow NLB traffic to the control plane instances.', [6443], '10.0.0.0/16')],
    controlplane: [
      ...cni,
      rule('Kubernetes API', [6443], 'apiserver-lb', 'controlplane', 'node'),
      rule('etcd', [2379], 'controlplane'),
      rule('etcd peer', [2380], 'controlplane'),
    ],
    node: [
      ...cni,
      rule('Node Port Services', [30000, 32767], anywhere),
      rule('Kubelet API', [10250], 'controlplane', 'node'),
    ],
  };
  for (const [role, IpPermissions] of Object.entries(rules)) {
    await ec2.authorizeSecurityGroupIngress({ GroupId: ids[role], IpPermissions });
  }
  return ids;
}

export function capaBalancer(scenario: Scenario, VpcId: string, subnet: string, group: string) {
  const Name = `${scenario.namespace}-test-apiserver`;
  return outsideNlb(scenario, {
    ...{ Name, VpcId, Subnets: [subnet], SecurityGroups: [group], tags: { Name, ...capaTags('test', 'apiserver') } },
    groupName: 'apiserver-target-x7k2p',
    group: { HealthCheckIntervalSeconds: 10, HealthCheckTimeoutSeconds: 5, HealthyThresholdCount: 5 },
  });
}

/** Returns the fields that CAPA writes into the AWSMachine's spec. */
export async function capaInstance(scenario: Scenario, name: string, role: string, SubnetId: string, groups: string[]) {
  const tags = tagged('instance', name, role, { ...cloudProviderTag, MachineName: `${scenario.namespace}/${name}` });
  const launch = {
    ...image,
    MinCount: 1,
    MaxCount: 1,
    SubnetId,
    SecurityGroupIds: groups,
    KeyName: 'default',
    ...tags,
  };
  const [{ InstanceId, Placement }] = (await scenario.aws.ec2.runInstances(launch)).Instances;
  return { instanceID: InstanceId, providerID: `aws:///${Placement.AvailabilityZone}/${InstanceId}` };
}

/** Returns the fields that CAPA writes into the AWSMachinePool's spec. */
export async function capaGroup(
  { aws, namespace }: Scenario,
  name: string,
  subnet: string,
  SecurityGroupIds: string[],
) {
  const origin = {
    'sigs.k8s.io/cluster-api-provider-aws/bootstrap-data-secret': `${namespace}/${name}`,
    'sigs.k8s.io/cluster-api-provider-aws/bootstrap-data-hash': createHash('sha256').update(joinData()).digest('hex'),
  };
  const { LaunchTemplate } = await aws.ec2.createLaunchTemplate({
    LaunchTemplateName: name,
    ...tagged('launch-template', name, 'node', cloudProviderTag),
    LaunchTemplateData: {
      ...{ ...image, SecurityGroupIds, IamInstanceProfile: { Name: nodeProfile }, UserData: btoa(joinData()) },
      ...tagged('instance', name, 'node', { ...cloudProviderTag, ...origin }),
    },
  });
  await aws.autoScaling.createAutoScalingGroup({
    ...{ AutoScalingGroupName: name, MinSize: 0, MaxSize: 10, DesiredCapacity: 2, VPCZoneIdentifier: subnet },
    ...{ DefaultCooldown: 300, DefaultInstanceWarmup: 300 },
    LaunchTemplate: { LaunchTemplateId: LaunchTemplate.LaunchTemplateId, Version: '$Latest' },
    Tags: tagList({ Name: name, ...capaTags('test', 'node'), ...cloudProviderTag }).map((tag) => ({
      ...tag,
      PropagateAtLaunch: false,
    })),
  });
  const [group] = (await aws.autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: [name] }))
    .AutoScalingGroups;
  const providerIDList = group.Instances.map((each) => `aws:///${each.AvailabilityZone}/${each.InstanceId}`);
  return { providerID: group.AutoScalingGroupARN, providerIDList };
}
