// An object that already lives elsewhere must be admitted as it is, even if it breaks a rule for new objects.
import type { ObjectMeta } from '../../api/kind.ts';
import { awsMachines, bootstrapKinds } from '../../api/resources.ts';
import type { Admitted, KindRules } from './kind-rules.ts';

const providerFinalizer = /^aws.*\.cluster\.x-k8s\.io(\/|$)/;
const topologyOwnedLabel = 'topology.cluster.x-k8s.io/owned';
const clonedFromAnnotation = 'cluster.x-k8s.io/cloned-from-name';
const clonedPerMachine = new Set([awsMachines.kind, ...Object.keys(bootstrapKinds)]);

/** Capstan's finalizers have CAPA's names. */
export function providerFinalizersOf({ finalizers = [] }: ObjectMeta): string[] {
  return finalizers.filter((finalizer) => providerFinalizer.test(finalizer));
}

/** Whether a create comes from `clusterctl move` or from a restored backup. */
export function wasStoredBefore({ metadata }: Admitted): boolean {
  const { managedFields = [], ownerReferences = [], labels = {} } = metadata;
  // Cluster API adopts objects after their creation, except those that it generates from a ClusterClass.
  const adopted =
    !(topologyOwnedLabel in labels) &&
    ownerReferences.some(({ kind }) => kind === 'Cluster' || kind === 'ClusterClass');
  return (
    adopted ||
    providerFinalizersOf(metadata).length > 0 ||
    managedFields.some(({ manager }) => manager === 'clusterctl')
  );
}

/** Whether Cluster API is copying a stored template. Refusing the copy would stop a live cluster from scaling. */
export function isClone(rules: KindRules, { metadata }: Admitted): boolean {
  return clonedPerMachine.has(rules.resource.kind) && metadata.annotations?.[clonedFromAnnotation] !== undefined;
}
