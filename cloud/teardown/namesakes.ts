// Programs inside a cluster tag what they make with its name alone, which proves nothing where two share it.
import type { Aws } from '../account/aws.ts';
import { clusterByName } from '../eks/lookups.ts';
import { instancesByTagKey, isEnding } from '../instances/lookups.ts';
import { findVpc } from '../network/find-vpc.ts';
import { isProviderMade } from '../ownership/owner.ts';
import { findGroups } from '../security-groups/groups.ts';
import { securityGroupsByTag } from '../security-groups/lookups.ts';
import { cloudProviderTag, clusterTag, roleTag, type TagList, tagValue } from '../tags.ts';
import { eksClusterTag, hasClusterTag, otherBalancers, type TeardownScope } from './scope.ts';

function isOfNamesake(scope: TeardownScope, tags: TagList | undefined): boolean {
  const name = scope.network.cloudProviderName;
  if (!scope.eks && tagValue(tags, eksClusterTag) === name) return true;
  return tagValue(tags, clusterTag(name)) === 'owned' || (isProviderMade(tags) && hasClusterTag(scope, tags));
}

/**
 * Looks for another cluster of this name, in the VPC or in the whole region. It gives the kind of resource that
 * showed one, but no id, since that may be another tenant's.
 * By now this cluster's own machines are gone.
 */
export async function findNamesake(
  aws: Aws,
  scope: TeardownScope,
  within: 'vpc' | 'region',
): Promise<string | undefined> {
  const name = scope.network.cloudProviderName;
  const [vpc, { inVpc, ours }] = await Promise.all([findVpc(aws, scope.network), findGroups(aws, scope.network)]);
  if (vpc.ownership === 'namesake') return 'the VPC';
  // This cluster's own EKS cluster goes before what it has left.
  if (scope.eks && (await aws.read(clusterByName, name))) return 'the EKS cluster';
  const [elsewhere, instances, balancers] = await Promise.all([
    aws.readAll(securityGroupsByTag, within === 'region' ? [clusterTag(name), cloudProviderTag(name)] : []),
    aws.read(instancesByTagKey, cloudProviderTag(name)),
    otherBalancers(aws, scope, vpc.id),
  ]);
  const ourIds = [...ours.values()].map(({ GroupId }) => GroupId);
  const group = [...inVpc, ...elsewhere].find(
    ({ GroupId, VpcId, Tags }) => !ourIds.includes(GroupId) && (VpcId === vpc.id ? isOfNamesake(scope, Tags) : true),
  );
  const nodes = instances.filter((each) => !isEnding(each) && tagValue(each.Tags, roleTag) !== 'bastion');
  const instance = nodes.find((each) => (each.vpcId === vpc.id ? isOfNamesake(scope, each.Tags) : within === 'region'));
  const balancer = balancers.find(({ tags }) => isOfNamesake(scope, tags));
  return (group && 'a security group') ?? (instance && 'an instance') ?? (balancer && 'a load balancer');
}
