import type { AWSManagedControlPlane } from '../../api/awsmanagedcontrolplane.ts';
import { nodeadmConfigs } from '../../api/resources.ts';
import { addBootstrapController } from '../bootstrap/controller.ts';
import { podLimitOf } from '../bootstrap/pod-limit.ts';
import type { ControllerContext } from '../framework/context.ts';
import { type NodeadmFacts, nodeadmUserData } from './user-data.ts';

export function addNodeadmConfigController(context: ControllerContext): void {
  addBootstrapController(context, { type: nodeadmConfigs, facts, userData: nodeadmUserData });
}

function facts({ spec, status }: AWSManagedControlPlane): NodeadmFacts | undefined {
  const [name, apiServerEndpoint] = [spec.eksClusterName, spec.controlPlaneEndpoint?.host];
  const { initialized, certificateAuthorityData: certificateAuthority, serviceCIDR: cidr } = status ?? {};
  if (!initialized || !name || !apiServerEndpoint || !certificateAuthority || !cidr) return undefined;
  return { cluster: { name, apiServerEndpoint, certificateAuthority, cidr }, podLimit: podLimitOf(spec.vpcCni) };
}
