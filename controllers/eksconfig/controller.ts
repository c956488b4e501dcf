import type { AWSManagedControlPlane } from '../../api/awsmanagedcontrolplane.ts';
import { eksConfigs } from '../../api/resources.ts';
import { isIpv6Block } from '../../cloud/network/cidr.ts';
import { addBootstrapController } from '../bootstrap/controller.ts';
import { podLimitOf } from '../bootstrap/pod-limit.ts';
import type { ControllerContext } from '../framework/context.ts';
import { eksConfigUserData, type ScriptFacts } from './user-data.ts';

export function addEKSConfigController(context: ControllerContext): void {
  addBootstrapController(context, { type: eksConfigs, facts, userData: eksConfigUserData });
}

function facts({ spec, status }: AWSManagedControlPlane): ScriptFacts | undefined {
  if (!spec.eksClusterName || !status?.initialized || !status.serviceCIDR) return undefined;
  return {
    clusterName: spec.eksClusterName,
    serviceIpv6Cidr: isIpv6Block(status.serviceCIDR) ? status.serviceCIDR : undefined,
    podLimit: podLimitOf(spec.vpcCni),
  };
}
