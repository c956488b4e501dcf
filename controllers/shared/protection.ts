import { deletionProtectionAnnotation } from '../../api/annotations.ts';
import type { ResourceType } from '../../api/kind.ts';
import { awsClusters, awsManagedControlPlanes } from '../../api/resources.ts';
import type { ControllerContext } from './context.ts';
import type { ManagedObject } from './draft.ts';
import { byCluster } from './metadata.ts';
import type { ObjectPass } from './pass.ts';

interface Holder {
  name: string;
  deleting: boolean;
  protects: boolean;
}

function describe(kind: string, { metadata }: Pick<ManagedObject, 'metadata'>): Holder {
  return {
    name: `${kind} ${metadata.name}`,
    deleting: metadata.deletionTimestamp !== undefined,
    protects: metadata.annotations?.[deletionProtectionAnnotation] === 'true',
  };
}

/**
 * Call it while setting up a controller. The function it returns tells whether an object is being deleted along with
 * a protected cluster, and if so says in a condition why nothing happens. A machine that is only being scaled down or
 * replaced is never held.
 */
export function protectionCheck({ manager, options }: ControllerContext): (pass: ObjectPass) => boolean {
  const types: ResourceType<ManagedObject>[] = [awsClusters, ...(options.gates.EKS ? [awsManagedControlPlanes] : [])];
  const informers = types.map((type) => [type.kind, manager.informer(type)] as const);

  return (pass) => {
    const { object, cluster, clusterName, dependencies } = pass;
    const holders = informers.flatMap(([kind, informer]) => [
      ...(object.kind === kind ? [describe(kind, object)] : []),
      ...dependencies.list(informer, byCluster, pass.keyOf(clusterName), (all) =>
        all.map((each) => describe(kind, each)),
      ),
    ]);
    if (cluster) holders.push(describe('Cluster', cluster));
    const protector = holders.find(({ protects }) => protects);
    if (!protector || (cluster && !holders.some(({ deleting }) => deleting))) return false;
    const message = `nothing is deleted in AWS until the annotation ${deletionProtectionAnnotation} is removed from ${protector.name}`;
    pass.setCondition({ type: 'Ready', status: 'False', severity: 'Warning', reason: 'DeletionProtected', message });
    return true;
  };
}
