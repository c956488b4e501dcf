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
import { sharedLaunchTag, type MachineScope } from './machine.ts';

export interface MachineInstances {
  instance?: Instance;
  /** Further instances that were launched for this machine and have not ended. */
  duplicates: Instance[];
  /** Why the machine cannot be tied to an instance. */
  conflict?: string;
  /** The conflict is over an instance whose tags show another owner, so the machine has nothing to delete. */
  isAnothers?: boolean;
}

export const instancesBySharedLaunch = instancesByTag(sharedLaunchTag);

export function instanceIdOf(providerId: string): string {
  const parsed = parseProviderId(providerId);
  if (parsed) return parsed.id;
  throw new Problem(`spec.providerID is "${providerId}", but must look like aws:///<zone>/<instance id>`);
}

export async function findInstances(aws: Aws, scope: MachineScope): Promise<MachineInstances> {
  const { providerId } = scope.launch;
  const launched = await launchedFor(aws, scope);
  const withDuplicates = (instance: Instance | undefined): MachineInstances => ({
    instance,
    duplicates: launched.filter((other) => other.id !== instance?.id && !isEnding(other)),
  });
  if (providerId) {
    const id = instanceIdOf(providerId);
    const instance = launched.find((each) => each.id === id) ?? (await aws.read(instancesById, id))[0];
    return instance && !belongsTo(scope, instance)
      ? { duplicates: [], ...conflictOver(instance) }
      : withDuplicates(instance);
  }
  if (launched.length > 0) return withDuplicates(launched.find((each) => !isEnding(each)) ?? launched[0]);
  return scope.takenOver ? leftByCapa(aws, scope) : { duplicates: [] };
}

/** The instances with the machine's owner id or its launch index: in every state, oldest first. */
async function launchedFor(aws: Aws, scope: MachineScope): Promise<Instance[]> {
  const { owner, launch, hasStoredOwnerId } = scope;
  const { membership } = launch.stateAt(Date.now());
  const [tagged, shared] = await Promise.all([
    hasStoredOwnerId || launch.providerId ? aws.read(instancesByOwnerId, owner.id) : [],
    aws.readAll(instancesBySharedLaunch, [membership?.id]),
  ]);
  const own = tagged.filter((each) => belongsTo(scope, each));
  const untagged = shared.filter(
    (each) =>
      each.launchIndex === membership?.launchIndex && belongsTo(scope, each) && !own.some(({ id }) => id === each.id),
  );
  return [...own, ...untagged].sort((a, b) => a.launchedAt - b.launchedAt);
}

/** Ids can be copied, so the owner tag's address must match too. Older tags have none; there `MachineName` decides. */
function belongsTo({ owner, machineName }: MachineScope, instance: Instance): boolean {
  const { Tags } = instance;
  const isOfOther = !!machineName && (tagValue(Tags, machineNameTag) ?? machineName) !== machineName;
  const isPoolOrBastion = groupNameOf(instance) !== undefined || tagValue(Tags, roleTag) === 'bastion';
  const binding = bindingIn(Tags);
  return owns(owner, Tags, true) && !isPoolOrBastion && !(isOfOther && binding && !binding.address);
}

function conflictOver(instance: Instance): Pick<MachineInstances, 'conflict' | 'isAnothers'> {
  const { id, Tags } = instance;
  const isAnothers = !!bindingIn(Tags) || isProviderMade(Tags) || groupNameOf(instance) !== undefined;
  const fact = isAnothers ? 'belongs to another object' : "has no tag that shows it to be this machine's";
  const cure = "correct spec.providerID, or if the instance is this machine's, have an operator run `capstan adopt`";
  return { conflict: `instance ${id} ${fact}; ${cure}`, isAnothers };
}

/** CAPA may have launched an instance and stopped before it wrote the providerID. */
async function leftByCapa(
  aws: Aws,
  { name, machineName, owner, vpcId, spec }: MachineScope,
): Promise<MachineInstances> {
  const named = await aws.read(instancesByName, owner.additionalTags.Name ?? name);
  const [instance, ...duplicates] = named.filter(
    (each) =>
      !isEnding(each) &&
      ownership(owner, each.Tags) === 'unbound' &&
      tagValue(each.Tags, machineNameTag) === machineName &&
      (each.vpcId === vpcId || (each.subnetId !== undefined && each.subnetId === spec.subnet?.id)),
  );
  if (!instance || duplicates.length === 0) return { instance, duplicates };
  const ids = [instance, ...duplicates].map(({ id }) => id).join(' and ');
  return { instance, duplicates, conflict: `CAPA launched ${ids} for this machine; terminate all but the one to keep` };
}
