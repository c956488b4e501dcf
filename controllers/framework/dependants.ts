import { computeKinds, enabledKinds } from '../../api/resources.ts';
import type { ControllerContext } from './context.ts';
import type { ManagedObject } from './draft.ts';
import { byCluster } from './metadata.ts';
import type { ObjectPass } from './pass.ts';

/**
 * Call it while setting up a cluster's controller. The function it returns tells whether the cluster's machines and
 * pools are gone, and otherwise says in a condition what the deletion waits for.
 */
export function dependantsCheck({ manager, options: { gates } }: ControllerContext): (pass: ObjectPass) => boolean {
  const informers = enabledKinds<ManagedObject>(computeKinds, gates).map(
    (type) => [type.kind, manager.informer(type)] as const,
  );
  return (pass) => {
    const left = informers.filter(([, informer]) =>
      pass.dependencies.list(informer, byCluster, pass.keyOf(pass.clusterName), (objects) => objects.length > 0),
    );
    if (left.length > 0) {
      const kinds = left.map(([kind]) => `${kind}s`).join(' and ');
      pass.waitFor('Ready', 'Deleting', `waiting for the ${kinds} of cluster ${pass.clusterName} to be deleted`);
    }
    return left.length === 0;
  };
}
