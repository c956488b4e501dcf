import type { AWSManagedControlPlane } from '../../api/awsmanagedcontrolplane.ts';
import { controlPlaneRoleName } from '../../api/names.ts';
import type { EksScope } from '../../cloud/eks/scope.ts';
import type { Resource } from '../../cloud/engine/resource.ts';
import { declareRole, roleResource } from '../../cloud/iam/role.ts';
import { words } from '../../cloud/journal/codecs.ts';
import { entry } from '../../cloud/journal/entry.ts';
import type { ObjectPass } from '../framework/pass.ts';

const preparedRole = 'eks-controlplane.cluster-api-provider-aws.sigs.k8s.io';
/** The names of the roles that the spec has ever named. */
const rolesEntry = entry('roles', words);
export const autoModePolicies = ['Compute', 'BlockStorage', 'LoadBalancing', 'Networking'].map(
  (name) => `AmazonEKS${name}Policy`,
);

/** The name for a spec that gives none. */
export function defaultRoleName({ clusterName, namespace, context }: ObjectPass): string {
  return context.options.gates.EKSEnableIAM ? controlPlaneRoleName(clusterName, namespace) : preparedRole;
}

const roleDeclaration = declareRole({
  type: 'IAMControlPlaneRolesReady',
  failedReason: 'IAMControlPlaneRolesReconciliationFailed',
});

/** The role in the spec, and then those that it named earlier, which would otherwise outlive the cluster. */
export function controlPlaneRoles(
  pass: ObjectPass<AWSManagedControlPlane>,
  scope: EksScope,
  vpc: Resource,
): [current: Resource<string>, ...former: Resource[]] {
  const { spec, owner, journal, adopts } = scope;
  const { gates } = pass.context.options;
  const current = spec.roleName ?? defaultRoleName(pass);
  const former = (journal.get(rolesEntry) ?? []).filter((name) => name !== current);
  if (gates.EKSEnableIAM) journal.set(rolesEntry, [...former, current]);
  const auto = spec.autoMode?.enabled ?? false;
  const role = (name: string): Resource<string> =>
    roleResource({
      ...{ name, spec, gates, owner, journal, adopts },
      needs: { vpc },
      trust: { service: 'eks.amazonaws.com', actions: ['sts:AssumeRole', ...(auto ? ['sts:TagSession'] : [])] },
      awsPolicies: ['AmazonEKSClusterPolicy', ...(auto ? autoModePolicies : [])],
      declaration: roleDeclaration,
    });
  return [role(current), ...former.map((name) => ({ ...role(name), id: `role/${name}` }))];
}
