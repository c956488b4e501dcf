import type { Aws } from '../account/aws.ts';
import { type Balancer, type BalancerApi, type Tagged, vpcKey, withTags } from '../balancers/balancer.ts';
import { classicApi } from '../balancers/classic.ts';
import { v2Api } from '../balancers/v2.ts';
import type { NetworkScope } from '../network/scope.ts';
import { cloudProviderTag, type TagList, tagValue } from '../tags.ts';

export interface TeardownScope {
  network: NetworkScope;
  eks: boolean;
  /** The names of the load balancers in the cluster's spec, which may be the user's own. */
  apiBalancers: string[];
}

export const teardownCondition = { type: 'WorkloadResources', failedReason: 'DeletingFailed' };
export const eksClusterTag = 'aws:eks:cluster-name';

/** The tag of the cloud controller, the CSI driver and Karpenter. */
export function hasClusterTag({ network }: TeardownScope, tags: TagList | undefined): boolean {
  return tagValue(tags, cloudProviderTag(network.cloudProviderName)) === 'owned';
}

/** The tag of the AWS Load Balancer Controller. */
export function hasControllerTag({ network }: TeardownScope, tags: TagList | undefined): boolean {
  return tagValue(tags, 'elbv2.k8s.aws/cluster') === network.cloudProviderName;
}

export function listBalancers(aws: Aws, api: BalancerApi, vpcId: string | undefined): Promise<Balancer[]> {
  return aws.readAll(api.balancers, [vpcId && vpcKey(vpcId)]);
}

export const balancerApis = [classicApi, v2Api];

/** Every load balancer in the VPC but those in the cluster's spec. */
export async function otherBalancers(
  aws: Aws,
  { apiBalancers }: TeardownScope,
  vpcId: string | undefined,
): Promise<Tagged<Balancer>[]> {
  const spared = apiBalancers.map((name) => name.toLowerCase());
  const lists = balancerApis.map(async (api) => {
    const others = (await listBalancers(aws, api, vpcId)).filter(({ name }) => !spared.includes(name.toLowerCase()));
    return withTags(aws, api, others);
  });
  return (await Promise.all(lists)).flat();
}

const maxListed = 10;

export function listSome(items: string[]): string {
  const more = items.length > maxListed ? ` and ${items.length - maxListed} more` : '';
  return items.slice(0, maxListed).join(', ') + more;
}
