import type { Aws } from '../account/aws.ts';
import { Problem } from '../engine/resource.ts';
import { bindingIn, isProviderMade, ownership, owns } from '../ownership/owner.ts';
import { machineNameTag, roleTag, tagValue } from '../tags.ts';
import {
  groupNameOf,
  type Instance,
  instancesById,
  instancesByName,
  instancesByOwnerId,
  instancesByTag,
  isEnding,
  parseProviderId,
} from './lookups.ts';
import { batchTag, type MachineScope } from './machine.ts';

export interface Found {
  instance?: Instance;
  /** Further instances that were launched for this machine and have not ended. */
  strays: Instance[];
  /** Why the machine cannot be tied to an instance. */
  conflict?: string;
  /** The instance in the way is shown to be someone else's, so a deletion leaves nothing behind. */
  isAnothers?: boolean;
}

export const instancesByBatch = instancesByTag(batchTag);

export function instanceIdOf(providerId: string): string {
  const parsed = parseProviderId(providerId);
  if (parsed) return parsed.id;
  throw new Problem(`spec.providerID is "${providerId}", but must look like aws:///<zone>/<instance id>`);
}

export async function findInstances(aws: Aws, scope: MachineScope): Promise<Found> {
  const providerId = scope.notes.get('providerId');
  const launched = await launchedFor(aws, scope);
  const beside = (instance: Instance | undefined): Found => ({
    instance,
    strays: launched.filter((other) => other.id !== instance?.id && !isEnding(other)),
  });
  if (providerId) {
    const id = instanceIdOf(providerId);
    const instance = launched.find((each) => each.id === id) ?? (await aws.read(instancesById, id))[0];
    return instance && !isMachines(scope, instance) ? { strays: [], ...conflictOver(instance) } : beside(instance);
  }
  if (launched.length > 0) return beside(launched.find((each) => !isEnding(each)) ?? launched[0]);
  return scope.takenOver ? leftByCapa(aws, scope) : { strays: [] };
}

/** In every state, oldest first. */
async function launchedFor(aws: Aws, scope: MachineScope): Promise<Instance[]> {
  const { owner, notes, claimed } = scope;
  const seat = notes.get('seat');
  const [tagged, batch] = await Promise.all([
    claimed || notes.get('providerId') ? aws.read(instancesByOwnerId, owner.id) : [],
    seat ? aws.read(instancesByBatch, seat.batch) : [],
  ]);
  const own = tagged.filter((each) => isMachines(scope, each));
  const seated = batch.filter(
    (each) => each.launchIndex === seat?.index && isMachines(scope, each) && !own.some(({ id }) => id === each.id),
  );
  return [...own, ...seated].sort((a, b) => a.launchedAt - b.launchedAt);
}

/** For an instance that an id has led to. The address tells machines apart; without one, the Machine's name has to. */
function isMachines({ owner, machineName }: MachineScope, instance: Instance): boolean {
  const { Tags } = instance;
  const isOfOther = !!machineName && (tagValue(Tags, machineNameTag) ?? machineName) !== machineName;
  const isShared = groupNameOf(instance) !== undefined || tagValue(Tags, roleTag) === 'bastion';
  const binding = bindingIn(Tags);
  return owns(owner, Tags, true) && !isShared && !(isOfOther && binding && !binding.address);
}

function conflictOver(instance: Instance): Pick<Found, 'conflict' | 'isAnothers'> {
  const { id, Tags } = instance;
  const isAnothers = !!bindingIn(Tags) || isProviderMade(Tags) || groupNameOf(instance) !== undefined;
  const fact = isAnothers ? 'belongs to another object' : "has no tag that shows it to be this machine's";
  const cure = "correct spec.providerID, or if the instance is this machine's, have an operator run `capstan adopt`";
  return { conflict: `instance ${id} ${fact}; ${cure}`, isAnothers };
}

/** CAPA may have launched an instance and stopped before it wrote the providerID. */
async function leftByCapa(aws: Aws, { name, machineName, owner, vpcId, spec }: MachineScope): Promise<Found> {
  const named = await aws.read(instancesByName, owner.additionalTags.Name ?? name);
  const [instance, ...strays] = named.filter(
    (each) =>
      !isEnding(each) &&
      ownership(owner, each.Tags) === 'unbound' &&
      tagValue(each.Tags, machineNameTag) === machineName &&
      (each.vpcId === vpcId || (each.subnetId !== undefined && each.subnetId === spec.subnet?.id)),
  );
  if (!instance || strays.length === 0) return { instance, strays };
  const ids = [instance, ...strays].map(({ id }) => id).join(' and ');
  return { instance, strays, conflict: `CAPA launched ${ids} for this machine; terminate all but the one to keep` };
}
