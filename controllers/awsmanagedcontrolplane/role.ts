import type { AWSManagedControlPlane } from '../../api/awsmanagedcontrolplane.ts';
import { eksName } from '../../api/names.ts';
import type { EksScope } from '../../cloud/eks/scope.ts';
import type { Resource } from '../../cloud/engine/resource.ts';
import { roleResource } from '../../cloud/iam/role.ts';
import type { ObjectPass } from '../shared/pass.ts';

const preparedRole = 'eks-controlplane.cluster-api-provider-aws.sigs.k8s.io';
const maxNameLength = 64;
const autoModePolicies = ['Compute', 'BlockStorage', 'LoadBalancing', 'Networking'].map(
  (name) => `AmazonEKS${name}Policy`,
);

/** The name for a spec that gives none. */
export function defaultRoleName({ clusterName, namespace, context }: ObjectPass): string {
  if (!context.options.gates.EKSEnableIAM) return preparedRole;
  const name = `${clusterName}-iam-service-role`;
  return name.length <= maxNameLength ? name : eksName(name, namespace, maxNameLength);
}

export function controlPlaneRole(
  pass: ObjectPass<AWSManagedControlPlane>,
  scope: EksScope,
  vpc: Resource,
): Resource<string> {
  const { spec, owner, notes, adopts } = scope;
  const auto = spec.autoMode?.enabled ?? false;
  return roleResource({
    ...{ spec, owner, notes, adopts },
    name: spec.roleName ?? defaultRoleName(pass),
    needs: { vpc },
    gates: pass.context.options.gates,
    trust: { service: 'eks.amazonaws.com', actions: ['sts:AssumeRole', ...(auto ? ['sts:TagSession'] : [])] },
    awsPolicies: ['AmazonEKSClusterPolicy', ...(auto ? autoModePolicies : [])],
    condition: { type: 'IAMControlPlaneRolesReady', failedReason: 'IAMControlPlaneRolesReconciliationFailed' },
  });
}
