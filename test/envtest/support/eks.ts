import type { Cluster } from '@aws-sdk/client-eks';
import { type Kube, KubeError, type KubeObject } from '../../../sandbox/kube/client.ts';
import { coreVersion, infrastructureGroup, type Overrides } from '../../../sandbox/objects.ts';
import { merge, type Tree } from '../../../sandbox/tree.ts';
import { eventually } from '../../../sandbox/wait.ts';
import type { Scenario } from './scenario.ts';

const controlPlaneGroup = 'controlplane.cluster.x-k8s.io';

export interface Eks {
  cluster: KubeObject;
  managedCluster: KubeObject;
  controlPlane: KubeObject;
  /** The name in EKS. */
  name: string;
  describe(): Promise<Cluster>;
  /** Merges into the control plane's spec. */
  edit(spec: Tree): Promise<KubeObject>;
  /** Waits until the manager has dealt with the latest spec, and the condition holds. */
  settled(type?: string): Promise<KubeObject>;
  /** A client with every right in the EKS cluster. Its API server starts with the first use. */
  workload(): Promise<Kube>;
}

/** Creates a Cluster, its AWSManagedCluster and a two-zone AWSManagedControlPlane, all named `test`, without waiting. */
export async function createEks(scenario: Scenario, options: Overrides & { name?: string } = {}): Promise<Eks> {
  const { name = 'test', spec = {}, metadata = {}, owner = {} } = options;
  const create = (object: Tree, patch: Tree = {}) =>
    scenario.create(merge({ metadata: { name }, spec: {}, ...object }, patch) as KubeObject);
  const defaults = { region: scenario.region, version: 'v1.33.0', network: { vpc: { availabilityZoneUsageLimit: 2 } } };
  const controlPlane = await create(
    { apiVersion: `${controlPlaneGroup}/v1beta2`, kind: 'AWSManagedControlPlane', spec: defaults },
    { spec, metadata },
  );
  const managedCluster = await create({ apiVersion: `${infrastructureGroup}/v1beta2`, kind: 'AWSManagedCluster' });
  const references = {
    infrastructureRef: { apiGroup: infrastructureGroup, kind: managedCluster.kind, name },
    controlPlaneRef: { apiGroup: controlPlaneGroup, kind: controlPlane.kind, name },
  };
  const cluster = await create({ apiVersion: coreVersion, kind: 'Cluster', spec: references }, owner);
  const eksName = String(controlPlane.spec!.eksClusterName);
  return {
    ...{ cluster, managedCluster, controlPlane, name: eksName },
    describe: async () => (await scenario.aws.eks.describeCluster({ name: eksName })).cluster!,
    edit: (changes) => scenario.kube.patch(controlPlane, { spec: changes }),
    settled: (type = 'Ready') =>
      scenario.until(controlPlane, ({ metadata: { generation }, status }) =>
        ((status?.conditions ?? []) as Tree[]).some(
          (each) => each.type === type && each.status === 'True' && each.observedGeneration === generation,
        ),
      ),
    workload: async () => (await eventually(() => scenario.sandbox.eks.apiServer(scenario.region, eksName))).kube,
  };
}

export async function readyEks(scenario: Scenario, options?: Overrides & { name?: string }): Promise<Eks> {
  const eks = await createEks(scenario, options);
  await scenario.ready(eks.controlPlane);
  return eks;
}

/** The decoded values of a Secret in the scenario's namespace. */
export async function secretData(scenario: Scenario, name: string): Promise<Record<string, string>> {
  const { data } = await scenario.kube.get(scenario.ref('Secret', name));
  return Object.fromEntries(Object.entries(data as Tree).map(([key, value]) => [key, atob(String(value))]));
}

/** The Kubernetes user that a client acts as, or undefined if the server does not let it in. */
export async function whoAmI(kube: Kube): Promise<{ username: string; groups: string[] } | undefined> {
  const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  try {
    return JSON.parse(await kube.send('POST', `/apis/${review.apiVersion}/selfsubjectreviews`, review)).status.userInfo;
  } catch (error) {
    if (error instanceof KubeError && error.code === 401) return undefined;
    throw error;
  } finally {
    await kube.close();
  }
}
