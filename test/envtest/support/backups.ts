// Backing up a namespace, losing it, and putting it back in the ways that people do.
import { ignoring, type KubeObject } from '../../../sandbox/kube/client.ts';
import type { Scenario } from './scenario.ts';

export const ownerIdAnnotation = 'capstan.cluster.x-k8s.io/owner-id';
export const journalAnnotation = 'capstan.cluster.x-k8s.io/journal';
export const adoptAnnotation = 'capstan.cluster.x-k8s.io/adopt';

/** Each comes after what it refers to. */
const kinds =
  `Secret AWSCluster AWSManagedControlPlane AWSManagedCluster AWSMachine AWSMachinePool AWSManagedMachinePool
  AWSFargateProfile Machine MachinePool Cluster`.split(/\s+/);

const isOfPool = ({ metadata }: KubeObject) => metadata.labels?.['cluster.x-k8s.io/pool-name'] !== undefined;

async function everything({ kube, namespace }: Scenario): Promise<KubeObject[]> {
  return (await Promise.all(kinds.map((kind) => kube.list(kind, namespace)))).flat();
}

/** As a backup tool keeps objects: without status and uid. Owners and a pool's machines come back by themselves. */
export async function backUp(scenario: Scenario): Promise<KubeObject[]> {
  return (await everything(scenario))
    .filter((object) => !isOfPool(object))
    .map(({ status, metadata: { name, labels, annotations, finalizers }, ...rest }) => ({
      ...rest,
      metadata: { name, labels, annotations, finalizers },
    }));
}

/** Removes every object without a word to AWS, as the loss of the management cluster does. */
export async function loseAll(scenario: Scenario): Promise<void> {
  const { kube } = scenario;
  await kube.patch(scenario.ref('Cluster', 'test'), { spec: { paused: true } });
  const objects = (await everything(scenario)).reverse();
  const annotations = { 'clusterctl.cluster.x-k8s.io/delete-for-move': '' };
  for (const object of objects) await kube.patch(object, { metadata: { annotations } }).catch(ignoring(404));
  for (const object of objects) {
    await kube.delete(object);
    await kube.patch(object, { metadata: { finalizers: null } }).catch(ignoring(404));
  }
  for (const object of objects) await scenario.gone(object);
  scenario.forget();
}

/** Resolves to the objects that Capstan makes resources for. */
export async function restore(scenario: Scenario, backup: KubeObject[]): Promise<KubeObject[]> {
  const created = [];
  for (const object of backup) created.push(await scenario.create(object));
  return created.filter(({ kind }) => /^AWS(?!ManagedCluster)/.test(kind));
}

export function withoutAnnotations(backup: KubeObject[]): KubeObject[] {
  return backup.map((object) => {
    const kept = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => !key.startsWith('capstan.'));
    return { ...object, metadata: { ...object.metadata, annotations: Object.fromEntries(kept) } };
  });
}

/** What Git holds of the objects that `create` makes: the first version of each, before any controller wrote to it. */
export async function manifestsOf(scenario: Scenario, create: () => Promise<unknown>): Promise<KubeObject[]> {
  const manifests: KubeObject[] = [];
  const original = scenario.create;
  scenario.create = (object) => {
    manifests.push(object);
    return original.call(scenario, object);
  };
  await create();
  scenario.create = original;
  return manifests;
}

export async function allReady(scenario: Scenario, objects: KubeObject[]): Promise<void> {
  for (const object of objects) await scenario.condition(object, 'Ready');
}

/** The writes to AWS, but for one setting that cannot be read back and is put again when the journal is lost. */
export function awsWrites({ aws }: Scenario): string[] {
  const actions = aws.calls({ write: true, outcome: 'ok' }).map(({ action }) => action);
  return actions.filter((action) => action !== 'ModifyTargetGroupAttributes');
}
