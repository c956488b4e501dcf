import { Scenario } from './scenario.ts';

export const capaFinalizer = 'awscluster.infrastructure.cluster.x-k8s.io';

/** The smallest network, for tests that are about something else. */
export const zones = (availabilityZoneUsageLimit = 1) => ({ vpc: { availabilityZoneUsageLimit } });
export const tagList = (tags: Record<string, string>) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
export const capaTags = (cluster: string, role: string) => ({
  [`sigs.k8s.io/cluster-api-provider-aws/cluster/${cluster}`]: 'owned',
  'sigs.k8s.io/cluster-api-provider-aws/role': role,
});

export async function securityGroup({ aws }: Scenario, VpcId: string, GroupName: string, tags = {}) {
  const { GroupId } = await aws.ec2.createSecurityGroup({ VpcId, GroupName, Description: GroupName });
  if (Object.keys(tags).length > 0) await aws.ec2.createTags({ Resources: [GroupId], Tags: tagList(tags) });
  return GroupId;
}

/** An NLB that forwards 6443 to one target group, all three with these tags. */
export async function outsideNlb(
  { aws: { elbv2 } }: Scenario,
  { Name, groupName, VpcId, tags = {}, group = {}, ...rest },
) {
  const Tags = Object.keys(tags).length > 0 ? tagList(tags) : undefined;
  const [balancer] = (await elbv2.createLoadBalancer({ Name, Type: 'network', Tags, ...rest })).LoadBalancers;
  const { LoadBalancerArn } = balancer;
  const made = await elbv2.createTargetGroup({ Name: groupName, VpcId, Protocol: 'TCP', Port: 6443, Tags, ...group });
  const [{ TargetGroupArn }] = made.TargetGroups;
  const DefaultActions = [{ Type: 'forward' as const, TargetGroupArn }];
  await elbv2.createListener({ LoadBalancerArn, Protocol: 'TCP', Port: 6443, DefaultActions, Tags });
  return { ...balancer, TargetGroupArn };
}

export function outsideClassic(
  { aws }: Scenario,
  LoadBalancerName: string,
  Subnets: string[],
  tags = {},
  SecurityGroups = [],
) {
  const Listeners = [{ Protocol: 'TCP', LoadBalancerPort: 6443, InstancePort: 6443 }];
  return aws.elb.createLoadBalancer({ LoadBalancerName, Subnets, SecurityGroups, Listeners, Tags: tagList(tags) });
}

/** A second namespace in the same region, for a cluster of the same name. */
export async function neighbour(scenario: Scenario) {
  const name = `${scenario.namespace}-other`;
  await scenario.kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  return new Scenario(scenario.sandbox, name, scenario.region);
}

export async function kindsLeft({ aws }: Scenario, ...kinds: string[]) {
  return (await aws.inventory())
    .filter(({ kind }) => kinds.includes(kind))
    .map(({ name, id }) => name ?? id)
    .sort();
}
