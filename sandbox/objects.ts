import { clusterNameLabel, controlPlaneLabel } from './core/pass.ts';
import type { KubeObject } from './kube/client.ts';
import { merge, type Tree } from './tree.ts';

export const coreVersion = 'cluster.x-k8s.io/v1beta2';
export const infrastructureGroup = 'infrastructure.cluster.x-k8s.io';
export const kubernetesVersion = 'v1.33.0';

/** Overrides are merged in, and null removes a default. */
export interface Overrides {
  /** For the provider object's spec. */
  spec?: Tree;
  /** For the provider object's metadata. */
  metadata?: Tree;
  /** For the whole Cluster or Machine. */
  owner?: Tree;
}

export interface ClusterOptions extends Overrides {
  namespace: string;
  name: string;
  region: string;
}

export interface MachineOptions extends Overrides {
  namespace: string;
  name: string;
  cluster: string;
  controlPlane?: boolean;
  failureDomain?: string;
}

/** A core object and the provider object of the same name that it refers to. */
function pair(
  kind: string,
  metadata: Tree,
  ownerSpec: Tree,
  spec: Tree,
  overrides: Overrides,
): [KubeObject, KubeObject] {
  const infrastructureRef = { apiGroup: infrastructureGroup, kind: `AWS${kind}`, name: metadata.name };
  const owner = { apiVersion: coreVersion, kind, metadata, spec: { ...ownerSpec, infrastructureRef } };
  const provider = { apiVersion: `${infrastructureGroup}/v1beta2`, kind: `AWS${kind}`, metadata, spec };
  return [
    merge(owner, overrides.owner ?? {}) as KubeObject,
    merge(provider, { spec: overrides.spec ?? {}, metadata: overrides.metadata ?? {} }) as KubeObject,
  ];
}

/** A Cluster and its AWSCluster: a managed VPC with a network load balancer. */
export function clusterObjects(options: ClusterOptions): [cluster: KubeObject, awsCluster: KubeObject] {
  const { namespace, name, region } = options;
  const spec = { region, controlPlaneLoadBalancer: { loadBalancerType: 'nlb' } };
  return pair('Cluster', { namespace, name }, {}, spec, options);
}

/** A Machine and its AWSMachine. */
export function machineObjects(options: MachineOptions): [machine: KubeObject, awsMachine: KubeObject] {
  const { namespace, name, cluster, controlPlane, failureDomain } = options;
  const labels = { [clusterNameLabel]: cluster, ...(controlPlane && { [controlPlaneLabel]: '' }) };
  const ownerSpec = { clusterName: cluster, version: kubernetesVersion, bootstrap: {}, failureDomain };
  const iamInstanceProfile = `${controlPlane ? 'control-plane' : 'nodes'}.cluster-api-provider-aws.sigs.k8s.io`;
  return pair(
    'Machine',
    { namespace, name, labels },
    ownerSpec,
    { instanceType: 't3.large', iamInstanceProfile },
    options,
  );
}
