import type { Instance } from '@aws-sdk/client-ec2';
import type { Nodegroup } from '@aws-sdk/client-eks';
import { expect } from 'vitest';
import type { Resource } from '../../../sandbox/gateway/inventory.ts';
import type { KubeObject, Ref } from '../../../sandbox/kube/client.ts';
import { coreVersion, infrastructureGroup } from '../../../sandbox/objects.ts';
import { texts, type Tree } from '../../../sandbox/tree.ts';
import { condition } from './conditions.ts';
import type { Eks } from './eks.ts';
import type { Scenario } from './scenario.ts';

const bootstrapGroup = 'bootstrap.cluster.x-k8s.io';

export interface PoolOptions {
  kind?: 'AWSManagedMachinePool' | 'AWSMachinePool';
  spec?: Tree;
  metadata?: Tree;
  replicas?: number;
  version?: string;
  /** For the MachinePool. */
  annotations?: Record<string, string>;
  bootstrap?: Tree;
}

export interface NodePool {
  pool: KubeObject;
  machinePool: KubeObject;
  /** The name in EKS. */
  name: string;
  describe(): Promise<Nodegroup>;
  /** Those that the pool's spec lists. */
  instances(): Promise<Instance[]>;
  edit(spec: Tree): Promise<KubeObject>;
  setVersion(version: string): Promise<KubeObject>;
  /** Waits until `check` passes for the node group. */
  becomes(fields: object): Promise<void>;
}

/** Creates an EKSConfig or NodeadmConfig, and gives the `bootstrap` block that refers to it. */
export async function createConfig(scenario: Scenario, kind: string, name: string, spec: Tree = {}): Promise<Tree> {
  await scenario.create({ apiVersion: `${bootstrapGroup}/v1beta2`, kind, metadata: { name }, spec });
  return { configRef: { apiGroup: bootstrapGroup, kind, name } };
}

/** Creates a MachinePool in an EKS cluster and its AWS object, without waiting. */
export async function createNodePool(
  scenario: Scenario,
  eks: Eks,
  name: string,
  options: PoolOptions = {},
): Promise<NodePool> {
  const { kind = 'AWSManagedMachinePool', spec = {}, replicas = 1, version = 'v1.33.0', annotations } = options;
  const { bootstrap = { dataSecretName: '' } } = options;
  const clusterName = eks.cluster.metadata.name;
  const metadata = { name, ...options.metadata };
  const pool = await scenario.create({ apiVersion: `${infrastructureGroup}/v1beta2`, kind, metadata, spec });
  const infrastructureRef = { apiGroup: infrastructureGroup, kind, name };
  const machinePool = await scenario.create({
    apiVersion: coreVersion,
    kind: 'MachinePool',
    metadata: { name, annotations },
    spec: { clusterName, replicas, template: { spec: { clusterName, version, bootstrap, infrastructureRef } } },
  });
  const nodegroupName = String(pool.spec!.eksNodegroupName);
  const describe = async () =>
    (await scenario.aws.eks.describeNodegroup({ clusterName: eks.name, nodegroupName })).nodegroup!;
  return {
    ...{ pool, machinePool, describe, name: nodegroupName },
    async instances() {
      const InstanceIds = texts(await scenario.kube.get(pool), 'spec.providerIDList').map((id) =>
        id.split('/').at(-1)!,
      );
      const reply = InstanceIds.length > 0 ? await scenario.aws.ec2.describeInstances({ InstanceIds }) : undefined;
      return reply?.Reservations?.flatMap(({ Instances = [] }) => Instances) ?? [];
    },
    edit: (changes) => scenario.kube.patch(pool, { spec: changes }),
    setVersion: (to) => scenario.kube.patch(machinePool, { spec: { template: { spec: { version: to } } } }),
    async becomes(fields) {
      await scenario.until(pool, async () => expect(await describe()).toMatchObject(fields));
    },
  };
}

export async function readyNodePool(...[scenario, ...rest]: Parameters<typeof createNodePool>): Promise<NodePool> {
  const nodes = await createNodePool(scenario, ...rest);
  await settled(scenario, nodes.pool);
  return nodes;
}

/** Creates an AWSFargateProfile in the cluster `test`, without waiting. */
export function createProfile(scenario: Scenario, name: string, metadata: Tree = {}): Promise<KubeObject> {
  return scenario.create({
    ...{ apiVersion: `${infrastructureGroup}/v1beta2`, kind: 'AWSFargateProfile', metadata: { name, ...metadata } },
    spec: { clusterName: 'test', selectors: [{ namespace: name }] },
  });
}

/** Waits until the manager has dealt with the latest spec, and the object is Ready. */
export function settled(scenario: Scenario, target: Ref): Promise<KubeObject> {
  return scenario.until(target, (object) =>
    expect(condition(object, 'Ready')).toMatchObject({
      status: 'True',
      observedGeneration: object.metadata.generation,
    }),
  );
}

/** All that is left in AWS but IAM roles, which every scenario of a file sees. */
export async function regionalInventory({ aws }: Scenario): Promise<Resource[]> {
  return (await aws.inventory()).filter(({ kind }) => kind !== 'role');
}
