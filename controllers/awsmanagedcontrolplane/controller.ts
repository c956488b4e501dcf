import type { Cluster } from '../../api/core.ts';
import { awsManagedClusters, awsManagedControlPlanes } from '../../api/resources.ts';
import { clusterGroupResource } from '../../cloud/eks/cluster-group.ts';
import { issuerResource } from '../../cloud/eks/issuer.ts';
import { recordBastion } from '../shared/bastion.ts';
import { forgetRemovedTags, recordNetwork } from '../shared/cluster-network.ts';
import type { ControllerContext } from '../shared/context.ts';
import { addObjectController } from '../shared/controller.ts';
import { dependantsCheck } from '../shared/dependants.ts';
import { warnOfLongWaits } from '../shared/long-waits.ts';
import { clusterNameLabel, controlPlaneFinalizer, coreOwnerName } from '../shared/metadata.ts';
import { type NodeIdentities, nodeIdentityReader } from './aws-auth.ts';
import { defineFeatures } from './features.ts';
import { baseResources, type ControlPlanePass } from './resources.ts';
import { defaultRoleName } from './role.ts';
import { recordCluster, recordFailureDomains, recordProgress, recordReadiness } from './status.ts';
import { addTokenRenewal } from './token-renewal.ts';

export function addAWSManagedControlPlaneController(context: ControllerContext): void {
  const dependantsAreGone = dependantsCheck(context);
  const nodesOf = nodeIdentityReader(context);
  addTokenRenewal(context);
  addObjectController(context, {
    type: awsManagedControlPlanes,
    finalizer: controlPlaneFinalizer,
    concurrency: context.options.concurrency.awsCluster,
    clusterName: (object) =>
      coreOwnerName(object, 'Cluster') ??
      (object.metadata.deletionTimestamp && object.metadata.labels?.[clusterNameLabel]),
    reconcile: (pass, cluster) => reconcile(pass, cluster, nodesOf(pass)),
    finalize: async (pass) => dependantsAreGone(pass) && (await finalize(pass)),
  });
}

/** Our own kinds leave the infrastructure to the control plane. Another provider's may have to make it first. */
function mayStart({ spec: { infrastructureRef }, status }: Cluster): boolean {
  const isOurs = [awsManagedClusters.kind, awsManagedControlPlanes.kind].includes(infrastructureRef?.kind ?? '');
  return !infrastructureRef || isOurs || status?.initialization?.infrastructureProvisioned === true;
}

async function reconcile(pass: ControlPlanePass, owner: Cluster, nodes: NodeIdentities): Promise<void> {
  const { object } = pass;
  if (!mayStart(owner)) {
    return pass.waitFor('Ready', 'WaitingForClusterInfrastructure', "waiting for the Cluster's infrastructure");
  }
  const aws = await pass.connect(object.spec);
  const base = baseResources(pass);
  const { scope, network, groups, cluster } = base;
  object.spec.eksClusterName = scope.name;
  object.spec.roleName ??= defaultRoleName(pass);
  object.spec.partition ||= aws.partition;
  const clusterGroup = clusterGroupResource(cluster);
  const features = defineFeatures(pass, base, nodes);
  const report = await pass.converge(aws, [...base.all, clusterGroup, ...features.all]);

  const found = report.output(features.updates) ?? report.output(cluster);
  const [subnets, group] = [report.output(network.subnets), report.output(clusterGroup)];
  const networkStatus = recordNetwork(object, report, network, groups);
  if (group) networkStatus.securityGroups = { ...networkStatus.securityGroups, cluster: group, node: group };
  recordBastion((object.status ??= {}), report.output(base.bastion));
  if (subnets) recordFailureDomains(object, subnets);
  if (found) recordCluster(object, found);
  if (found) features.record(report);
  if (report.complete) forgetRemovedTags(pass, scope.owner);
  warnOfLongWaits(pass);
  recordProgress(pass);
  // Nodes are launched as soon as this is ready, and they need routes and security groups to join.
  const essentials = [...network.resources, network.natGateways, groups.rules, clusterGroup, features.kubeconfig];
  recordReadiness(
    pass,
    essentials.every((essential) => !essential.diff || report.isDone(essential)),
  );
}

async function finalize(pass: ControlPlanePass): Promise<boolean> {
  const aws = await pass.connect(pass.object.spec);
  const { scope, cluster, all } = baseResources(pass);
  const issuer = issuerResource(scope, cluster, pass.context.options.gates.EKSEnableIAM);
  const report = await pass.teardown(aws, issuer ? [...all, issuer] : all);
  warnOfLongWaits(pass);
  return report.complete;
}
