import { ModifyLoadBalancerAttributesCommand } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { LoadBalancerStatus } from '../../api/load-balancer.ts';
import { apiCall, update } from '../engine/change.ts';
import { type Resource, resource } from '../engine/resource.ts';
import type { Tags } from '../tags.ts';
import type { BalancerParts, ClusterBalancer } from './balancer.ts';
import { balancerDeclaration } from './declarations.ts';
import { certificateResource, listenersResource } from './listeners.ts';
import type { BalancerScope } from './scope.ts';
import { groupAttributesResource, healthChecksResource } from './target-group-settings.ts';
import { type Forward, healthOf, type TargetGroups } from './target-groups.ts';
import { elbv2, v2Attributes } from './v2.ts';

const crossZone = 'load_balancing.cross_zone.enabled';

export function v2Parts(
  scope: BalancerScope,
  balancer: Resource<ClusterBalancer>,
  targetGroups: Resource<TargetGroups>,
): BalancerParts {
  const listeners = listenersResource(scope, { balancer, targetGroups });
  const attributes = attributesResource(scope, balancer);
  const healthChecks = healthChecksResource(scope, targetGroups);
  const certificate = scope.type === 'alb' ? [certificateResource(scope, { balancer, targetGroups, listeners })] : [];
  return {
    resources: [listeners, attributes, healthChecks, groupAttributesResource(scope, targetGroups), ...certificate],
    status: (report) => ({
      elbAttributes: report.output(attributes),
      // The schema of the status has no place for HTTPS.
      elbListeners: scope.type === 'nlb' ? report.output(healthChecks)?.map(describeForward) : undefined,
    }),
  };
}

function attributesResource(scope: BalancerScope, balancer: Resource<ClusterBalancer>): Resource<Tags> {
  const Value = String(scope.spec.crossZoneLoadBalancing ?? false);
  return resource({
    id: `${scope.id}-attributes`,
    declaration: balancerDeclaration,
    needs: { balancer },
    observe: async (aws, inputs) => inputs.balancer && aws.read(v2Attributes, inputs.balancer.ref),
    diff(output, { balancer: { ref, name, type, managed } }) {
      // An ALB always balances across zones.
      if (!managed || type !== 'nlb' || output?.[crossZone] === Value) return { output };
      const command = new ModifyLoadBalancerAttributesCommand({
        LoadBalancerArn: ref,
        Attributes: [{ Key: crossZone, Value }],
      });
      return { output, changes: [update(`set ${crossZone} to ${Value} on ${name}`, apiCall(elbv2, command))] };
    },
  });
}

type ListenerStatus = NonNullable<LoadBalancerStatus['elbListeners']>[number];

function describeForward({ port, targetPort, group }: Forward): ListenerStatus {
  return {
    protocol: 'TCP',
    port,
    targetGroup: {
      name: group.name,
      port: targetPort,
      protocol: 'TCP',
      vpcId: group.VpcId ?? '',
      ipType: group.IpAddressType,
      targetGroupHealthCheck: healthOf(group),
    },
  };
}
