import { text, texts, trees, type Tree } from '../../tree.ts';
import { AwsError } from '../errors.ts';
import type { Model } from '../model.ts';

/** Targets that take time to drain, the listeners that an ALB takes, and a classic balancer's zones. */
export const balancerParts: Model = (region) => {
  /** Each is a target group's ARN, a target's id and its port. */
  const draining = new Set<string>();
  const entries = (params: Tree): string[] =>
    trees(params, 'Targets').map((target) =>
      [text(params, 'TargetGroupArn'), text(target, 'Id'), text(target, 'Port')].join(' '),
    );

  return {
    handlers: {
      'elbv2:DeregisterTargets': async ({ params }, next) => {
        const result = await next();
        for (const entry of entries(params)) region.mark(draining, entry, region.settings.targetDraining);
        return result;
      },

      'elbv2:RegisterTargets': ({ params }, next) => {
        for (const entry of entries(params)) draining.delete(entry);
        return next();
      },

      'elbv2:DescribeTargetHealth': async ({ params }, next) => {
        const TargetHealth = { State: 'draining', Reason: 'Target.DeregistrationInProgress' };
        const leaving = [...draining]
          .map((entry) => entry.split(' '))
          .filter(([arn]) => arn === params.TargetGroupArn && !params.Targets)
          .map(([, Id, Port]) => ({ Target: { Id, Port: Port || undefined }, TargetHealth }));
        return { TargetHealthDescriptions: [...trees(await next(), 'TargetHealthDescriptions'), ...leaving] };
      },

      'elbv2:CreateListener': async ({ params }, next) => {
        const all = await region.balancers.list();
        const balancer = all.find(({ LoadBalancerArn }) => LoadBalancerArn === params.LoadBalancerArn);
        if (balancer?.Type !== 'application' || text(params, 'Protocol')?.startsWith('HTTP')) return next();
        throw new AwsError('ValidationError', 'Listener protocol must be one of HTTP, HTTPS');
      },

      'elb:DescribeLoadBalancers': async (_, next) => {
        const result = await next();
        const shown: Tree[] = [];
        for (const balancer of trees(result, 'LoadBalancerDescriptions')) {
          const subnets = await region.list('subnet', texts(balancer, 'Subnets'));
          shown.push({ ...balancer, AvailabilityZones: texts(subnets, 'availabilityZone') });
        }
        return { ...result, LoadBalancerDescriptions: shown };
      },
    },
  };
};
