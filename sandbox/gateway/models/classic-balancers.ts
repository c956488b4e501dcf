import { text, texts, trees, type Tree } from '../../tree.ts';
import { checkName, checkNamed, elbPage, named } from '../elb.ts';
import type { Model } from '../model.ts';

export const classicBalancers: Model = (region) => ({
  handlers: {
    'elb:CreateLoadBalancer': async ({ params }, next) => {
      checkName(text(params, 'LoadBalancerName'));
      const subnet = await region.find('subnet', text(params, 'Subnets'));
      if (!subnet || params.SecurityGroups) return next();
      // AWS falls back on the VPC's default group, where moto would make a new one.
      const groups = (await region.list('security-group')).filter(({ vpcId }) => vpcId === subnet.vpcId);
      return next({ ...params, SecurityGroups: [groups.find(({ groupName }) => groupName === 'default')?.groupId] });
    },
    'elb:DescribeLoadBalancers': async (call) => {
      const reply = await region.moto('elb', 'DescribeLoadBalancers', { PageSize: 1_000_000 });
      const all = trees(reply, 'LoadBalancerDescriptions');
      const found = named(all, 'LoadBalancerName', call.params, 'LoadBalancerNames', 'LoadBalancerNotFound');
      const result = elbPage(region, call, 'LoadBalancerDescriptions', found, 'LoadBalancerName');
      const shown: Tree[] = [];
      for (const balancer of trees(result, 'LoadBalancerDescriptions')) {
        const subnets = await region.list('subnet', texts(balancer, 'Subnets'));
        shown.push({ ...balancer, AvailabilityZones: texts(subnets, 'availabilityZone') });
      }
      return { ...result, LoadBalancerDescriptions: shown };
    },
    'elb:DescribeTags': ({ params }, next) => {
      checkNamed(params, 'LoadBalancerNames');
      return next();
    },
  },
});
