import type { Aws } from '../account/aws.ts';
import { Problem } from '../engine/resource.ts';
import { capaTagPrefix, clusterTag, ownerIdTag, ownership, tagValue } from '../tags.ts';
import { type Instance, instancesById, instancesByTag, isEnding, parseProviderId } from './lookups.ts';
import { batchTag, machineNameTag, type MachineScope } from './machine.ts';

export interface Found {
  instance?: Instance;
  /** Further instances that were launched for this machine and have not ended. */
  strays: Instance[];
  /** Why the machine cannot be tied to an instance. */
  conflict?: string;
}

const instancesByOwner = instancesByTag(ownerIdTag);
export const instancesByBatch = instancesByTag(batchTag);
const instancesByName = instancesByTag('Name');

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
    const conflict = instance && otherOwner(scope, instance);
    return conflict ? { strays: [], conflict } : beside(instance);
  }
  if (launched.length > 0) return beside(launched.find((each) => !isEnding(each)) ?? launched[0]);
  return scope.takenOver ? leftByCapa(aws, scope) : { strays: [] };
}

/** In every state, oldest first. */
async function launchedFor(aws: Aws, { owner, notes, claimed, machineName }: MachineScope): Promise<Instance[]> {
  const seat = notes.get('seat');
  const [tagged, batch] = await Promise.all([
    claimed || notes.get('providerId') ? aws.read(instancesByOwner, owner.id) : [],
    seat ? aws.read(instancesByBatch, seat.batch) : [],
  ]);
  // A copy of an AWSMachine's manifest has its owner id too.
  const own = tagged.filter(({ Tags }) => tagValue(Tags, machineNameTag) === machineName);
  const seated = batch.filter(({ id, launchIndex }) => launchIndex === seat?.index && !own.some((it) => it.id === id));
  return [...own, ...seated].sort((a, b) => a.launchedAt - b.launchedAt);
}

function otherOwner({ owner, machineName }: MachineScope, { id, Tags }: Instance): string | undefined {
  const [ownerId, machine] = [tagValue(Tags, ownerIdTag), tagValue(Tags, machineNameTag)];
  if (ownerId !== undefined && ownerId !== owner.id) {
    return `instance ${id} belongs to another object; if it is this machine's, remove its tag ${ownerIdTag}`;
  }
  if (ownerId !== undefined && machine !== undefined && machineName && machine !== machineName) {
    return `instance ${id} belongs to the Machine ${machine}; if it is this machine's, remove its tag ${machineNameTag}`;
  }
  const cluster = Tags.find(({ Key }) => Key?.startsWith(`${capaTagPrefix}cluster/`));
  return cluster && tagValue(Tags, clusterTag(owner.clusterName)) === undefined
    ? `instance ${id} belongs to another cluster (${cluster.Key}); correct spec.providerID`
    : undefined;
}

/** CAPA may have launched an instance and stopped before it wrote the providerID. */
async function leftByCapa(aws: Aws, { name, machineName, owner, vpcId, spec }: MachineScope): Promise<Found> {
  const named = await aws.read(instancesByName, owner.additionalTags.Name ?? name);
  const [instance, ...strays] = named.filter(
    (each) =>
      !isEnding(each) &&
      ownership(owner, each.Tags) === 'unclaimed' &&
      tagValue(each.Tags, machineNameTag) === machineName &&
      (each.vpcId === vpcId || (each.subnetId !== undefined && each.subnetId === spec.subnet?.id)),
  );
  if (!instance || strays.length === 0) return { instance, strays };
  const ids = [instance, ...strays].map(({ id }) => id).join(' and ');
  return { instance, strays, conflict: `CAPA launched ${ids} for this machine; terminate all but the one to keep` };
}
