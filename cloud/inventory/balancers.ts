import type { Aws } from '../account/aws.ts';
import { type BalancerApi, deleteBalancer, type Tagged, withTags } from '../balancers/balancer.ts';
import { classicApi, listClassicBalancers } from '../balancers/classic.ts';
import { deleteTargetGroup, listTargetGroups, listV2Balancers, v2Api } from '../balancers/v2.ts';
import { fromTagList, toTagList } from '../tags.ts';
import type { Item, Listing } from './item.ts';

function itemOf(api: BalancerApi, { ref, name, tags }: Tagged<{ ref: string; name: string }>): Omit<Item, 'removal'> {
  return { id: ref, name, tags: fromTagList(tags), setTags: (aws, set) => api.addTags(aws, ref, toTagList(set)) };
}

function classicArn({ partition, region, accountId }: Aws, name: string): string {
  return `arn:${partition}:elasticloadbalancing:${region}:${accountId}:loadbalancer/${name}`;
}

export const balancers: Listing = {
  kind: 'load-balancer',
  async list(aws) {
    const all = await Promise.all([
      withTags(aws, classicApi, await listClassicBalancers(aws)),
      withTags(aws, v2Api, await listV2Balancers(aws)),
    ]);
    return all.flat().map((each): Item => {
      const api = each.type === 'classic' ? classicApi : v2Api;
      return {
        ...itemOf(api, each),
        id: api === classicApi ? classicArn(aws, each.name) : each.ref,
        vpcId: each.vpcId,
        endpoint: each.dnsName,
        removal: () => [deleteBalancer(api, each)],
      };
    });
  },
};

export const targetGroups: Listing = {
  kind: 'target-group',
  async list(aws) {
    const all = await withTags(aws, v2Api, await listTargetGroups(aws));
    return all.map((each) => ({ ...itemOf(v2Api, each), vpcId: each.VpcId, removal: () => [deleteTargetGroup(each)] }));
  },
};
