// Whose annotations count when an object is deleted: its own, and those of a pool or cluster that it goes along with.
import { deletionPolicyAnnotation, deletionProtectionAnnotation } from '../../api/annotations.ts';
import type { ObjectMeta } from '../../api/kind.ts';
import {
  awsMachinePools,
  awsMachines,
  clusterKinds,
  clusters,
  enabledKinds,
  machinePools,
} from '../../api/resources.ts';
import type { ControllerContext } from './context.ts';
import type { ManagedObject } from './draft.ts';
import { byCluster, coreOwnerName } from './metadata.ts';
import type { ObjectPass } from './pass.ts';

/** An object that can hold a deletion policy or deletion protection. */
export interface Holder {
  kind: string;
  /** With the kind, for messages. */
  name: string;
  deleting: boolean;
  protects: boolean;
  policy: string | undefined;
}

interface Deletion {
  policyHolders: Holder[];
  protectionHolders: Holder[];
  /** The outermost object that is being deleted, whose policy covers all the others. */
  origin: Holder;
  /** An AWSCluster or control plane that goes with its whole cluster. */
  outlastsDependants: boolean;
}

interface WithMetadata {
  metadata: ObjectMeta;
}

function holderOf(kind: string, { metadata }: WithMetadata): Holder {
  return {
    kind,
    name: `${kind} ${metadata.name}`,
    deleting: metadata.deletionTimestamp !== undefined,
    protects: metadata.annotations?.[deletionProtectionAnnotation] === 'true',
    policy: metadata.annotations?.[deletionPolicyAnnotation],
  };
}

const isDeleting = ({ deleting }: Holder): boolean => deleting;

/** Call it while setting up the controller of `kind`. Using the reader wakes the object when a holder changes. */
export function deletionReader(context: ControllerContext, kind: string): (pass: ObjectPass) => Deletion {
  const { manager, options } = context;
  const types = enabledKinds<ManagedObject>(clusterKinds, options.gates);
  const informers = types.map((type) => [type.kind, manager.informer(type)] as const);
  const isInfrastructure = types.some((type) => type.kind === kind);
  const readPool = poolReader(context, kind);

  return (pass) => {
    const self = holderOf(kind, pass.object);
    const owner = pass.cluster ? [holderOf(clusters.kind, pass.cluster)] : [];
    const infrastructure = informers.flatMap(([itsKind, informer]) =>
      pass.dependencies.list(informer, byCluster, pass.keyOf(pass.clusterName), (all) =>
        all.map((each) => holderOf(itsKind, each)),
      ),
    );
    const cluster = [...owner, ...infrastructure];
    const clusterGoes = owner.every(isDeleting);
    // A machine or pool that is only scaled down, replaced or removed never comes under its cluster's annotations.
    const policyHolders = clusterGoes ? cluster : isInfrastructure ? owner : [];
    const protectionHolders = clusterGoes || isInfrastructure || infrastructure.some(isDeleting) ? cluster : [];
    const pool = readPool(pass);
    return {
      policyHolders: [self, ...pool, ...policyHolders],
      // A machine cannot be protected alone, since that would stop every roll.
      protectionHolders: [...(kind === awsMachines.kind ? [] : [self]), ...pool, ...protectionHolders],
      origin: [...owner, ...pool].find(isDeleting) ?? self,
      outlastsDependants: isInfrastructure && clusterGoes,
    };
  };
}

/** The reader gives the holders of the pool that an object goes along with. */
function poolReader({ manager, options }: ControllerContext, kind: string): (pass: ObjectPass) => Holder[] {
  if (!options.gates.MachinePool) return () => [];
  const [owners, pools] = [manager.informer(machinePools), manager.informer(awsMachinePools)];

  function ownerOf(pass: ObjectPass, name: string | undefined): Holder[] {
    const pick = (owner: WithMetadata): Holder => holderOf(machinePools.kind, owner);
    const found = name && pass.dependencies.get(owners, pass.keyOf(name), pick);
    return found ? [found] : [];
  }

  return (pass) => {
    const { object } = pass;
    if (kind !== awsMachines.kind) return ownerOf(pass, coreOwnerName(object, machinePools.kind));
    const name = object.metadata.ownerReferences?.find((owner) => owner.kind === awsMachinePools.kind)?.name;
    if (!name) return [];
    const found = pass.dependencies.get(pools, pass.keyOf(name), (pool) => ({
      pool: holderOf(awsMachinePools.kind, pool),
      ownerName: coreOwnerName(pool, machinePools.kind),
    }));
    if (!found) return [];
    const owner = ownerOf(pass, found.ownerName);
    return found.pool.deleting || owner.every(isDeleting) ? [...owner, found.pool] : [];
  };
}
