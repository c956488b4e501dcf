import { eksOf } from '../../sandbox/gateway/models/eks/state.ts';
import type { KubeObject } from '../../sandbox/kube/client.ts';
import { coreVersion, infrastructureGroup, kubernetesVersion } from '../../sandbox/objects.ts';
import { namespace, region, type Lack, type Rig } from '../rig.ts';
import { natGatewaysLacking, networks } from './clusters.ts';
import { poolObjects, sizeLimits, untilPoolsReady } from './pools.ts';
import { numbered, untilReady, type Workload } from './workload.ts';

const controlPlaneGroup = 'controlplane.cluster.x-k8s.io';

export function eksObjects(rig: Rig, name: string): KubeObject[] {
  const metadata = { namespace, name };
  const infrastructureRef = { apiGroup: infrastructureGroup, kind: 'AWSManagedCluster', name };
  const controlPlaneRef = { apiGroup: controlPlaneGroup, kind: 'AWSManagedControlPlane', name };
  const spec = { region, version: kubernetesVersion };
  const groups = numbered(`${name}-nodes`, rig.profile.nodeGroups);
  return [
    { apiVersion: coreVersion, kind: 'Cluster', metadata, spec: { infrastructureRef, controlPlaneRef } },
    { apiVersion: `${infrastructureGroup}/v1beta2`, kind: infrastructureRef.kind, metadata, spec: {} },
    { apiVersion: `${controlPlaneGroup}/v1beta2`, kind: controlPlaneRef.kind, metadata, spec },
    ...groups.flatMap((group) =>
      poolObjects(rig, 'AWSManagedMachinePool', group, name, {
        amiType: 'AL2023_x86_64_STANDARD',
        scaling: sizeLimits(rig),
      }),
    ),
  ];
}

async function nodeGroupsLacking(rig: Rig): Promise<Lack> {
  const clusters = await rig.inAws((place) => [...eksOf(place).clusters.values()]);
  const groups = clusters.flatMap((cluster) => [...cluster.parts('nodegroup').values()]);
  return groups.some(({ status }) => status !== 'ACTIVE') && 'a node group not active';
}

export const eks: Workload = {
  name: 'eks',
  async prepare(rig) {
    await rig.sandbox.eks.share();
  },
  run: (rig) =>
    rig.time(async () => {
      const { eksClusters, nodeGroups } = rig.profile;
      await rig.create(numbered('eks', eksClusters).flatMap((name) => eksObjects(rig, name)));
      await untilReady(rig, 'AWSManagedControlPlane', eksClusters);
      await untilPoolsReady(rig, 'AWSManagedMachinePool', eksClusters * nodeGroups);
      await rig.until(async () => (await natGatewaysLacking(rig, eksClusters)) || nodeGroupsLacking(rig));
    }),
  check(rig) {
    const { eksClusters, nodeGroups, poolNodes } = rig.profile;
    const instance = eksClusters * nodeGroups * poolNodes;
    return rig.expectResources({ ...networks(eksClusters), 'eks-cluster': eksClusters, instance });
  },
};
