import type { AWSCluster } from '../../api/awscluster.ts';
import type { SecurityGroupRole } from '../../api/network.ts';
import type { Resource } from '../../cloud/engine/resource.ts';
import type { Network } from '../../cloud/network/network.ts';
import { defineSecurityGroups, type SecurityGroups } from '../../cloud/security-groups/security-groups.ts';
import { networkOf } from '../shared/cluster-network.ts';
import { clusterFinalizer, keepsCapaDefaults } from '../shared/metadata.ts';
import type { ObjectPass } from '../shared/pass.ts';

export interface ClusterResources {
  network: Network;
  groups: SecurityGroups;
  all: Resource[];
}

const defaultApiPort = 6443;
const roles: SecurityGroupRole[] = ['apiserver-lb', 'lb', 'controlplane', 'node'];

export function clusterResources(pass: ObjectPass<AWSCluster>): ClusterResources {
  const { spec } = pass.object;
  const network = networkOf(pass, { cloudProviderName: pass.clusterName, s3Endpoint: spec.s3Bucket !== undefined });
  const groups = defineSecurityGroups(network, spec.bastion?.enabled ? [...roles, 'bastion'] : roles, {
    network: network.scope.spec,
    bastion: spec.bastion,
    apiPort: pass.cluster?.spec.clusterNetwork?.apiServerPort ?? defaultApiPort,
    balancers: [
      spec.controlPlaneLoadBalancer ?? {},
      ...(spec.secondaryControlPlaneLoadBalancer ? [spec.secondaryControlPlaneLoadBalancer] : []),
    ],
    capaDefaults: keepsCapaDefaults(pass.object, clusterFinalizer),
  });
  return { network, groups, all: [...network.resources, ...groups.resources] };
}
