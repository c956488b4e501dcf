import type { Cluster } from '../../api/core.ts';
import { awsManagedClusters, awsManagedControlPlanes } from '../../api/resources.ts';
import { clusterGroupResource } from '../../cloud/eks/cluster-group.ts';
import { forgetRemovedTags, recordNetwork } from '../shared/cluster-network.ts';
import type { ControllerContext } from '../shared/context.ts';
import { addObjectController } from '../shared/controller.ts';
import { dependantsCheck } from '../shared/dependants.ts';
import { warnOfLongWaits } from '../shared/long-waits.ts';
import { clusterNameLabel, controlPlaneFinalizer, coreOwnerName } from '../shared/metadata.ts';
import { kubeconfigResources } from './kubeconfig-secrets.ts';
import { baseResources, type ControlPlanePass } from './resources.ts';
import { defaultRoleName } from './role.ts';
import { recordCluster, recordFailureDomains, recordReadiness } from './status.ts';
import { addTokenRenewal } from './token-renewal.ts';

export function addAWSManagedControlPlaneController(context: ControllerContext): void {
  const dependantsAreGone = dependantsCheck(context);
  addTokenRenewal(context);
  addObjectController(context, {
    type: awsManagedControlPlanes,
    finalizer: controlPlaneFinalizer,
    concurrency: context.options.concurrency.awsCluster,
    clusterName: (object) =>
      coreOwnerName(object, 'Cluster') ??
      (object.metadata.deletionTimestamp && object.metadata.labels?.[clusterNameLabel]),
    reconcile,
    async finalize(pass) {
      if (!dependantsAreGone(pass)) return false;
      const report = await pass.teardown(await pass.connect(pass.object.spec), baseResources(pass).all);
      return report.complete;
    },
  });
}

/** Our own kinds leave the infrastructure to the control plane. Another provider's may have to make it first. */
function mayStart({ spec: { infrastructureRef }, status }: Cluster): boolean {
  const isOurs = [awsManagedClusters.kind, awsManagedControlPlanes.kind].includes(infrastructureRef?.kind ?? '');
  return !infrastructureRef || isOurs || status?.initialization?.infrastructureProvisioned === true;
}

async function reconcile(pass: ControlPlanePass, owner: Cluster): Promise<void> {
  const { object } = pass;
  if (!mayStart(owner)) {
    return pass.waitFor('Ready', 'WaitingForClusterInfrastructure', "waiting for the Cluster's infrastructure");
  }
  const aws = await pass.connect(object.spec);
  const { scope, network, groups, cluster, all } = baseResources(pass);
  object.spec.eksClusterName = scope.name;
  object.spec.roleName ??= defaultRoleName(pass);
  object.spec.partition ||= aws.partition;
  const clusterGroup = clusterGroupResource(cluster);
  const kubeconfigs = kubeconfigResources(pass, cluster);
  const report = await pass.converge(aws, [...all, clusterGroup, kubeconfigs.admin, kubeconfigs.user]);

  const [found, subnets, group] = [report.output(cluster), report.output(network.subnets), report.output(clusterGroup)];
  const networkStatus = recordNetwork(object, report, network, groups);
  if (group) networkStatus.securityGroups = { ...networkStatus.securityGroups, cluster: group, node: group };
  if (subnets) recordFailureDomains(object, subnets);
  if (found) recordCluster(object, found);
  if (report.complete) forgetRemovedTags(pass, scope.owner);
  warnOfLongWaits(pass);
  // Nodes are launched as soon as this is ready, and they need routes and security groups to join.
  const essentials = [...network.resources, groups.rules, clusterGroup, kubeconfigs.admin];
  recordReadiness(
    pass,
    essentials.every((essential) => report.isDone(essential)),
  );
}
