import { ownerIdTag } from '../ownership/binding.ts';
import { guestTagPrefix } from '../storage/bucket-state.ts';
import { cloudProviderTag, clusterTag, machineNameTag } from '../tags.ts';
import type { TaggedResource } from './inventory.ts';

/** What the objects of the management clusters lay claim to in one region. */
export interface Claims {
  ownerIds: Set<string>;
  /** Of Clusters, and of EKS clusters. */
  clusterNames: Set<string>;
  /** The instances and hosts that machines name. */
  resourceIds: Set<string>;
  /** `<namespace>/<name>` of each Machine, and whether it has its instance yet. */
  machines: Map<string, boolean>;
  /** The names of machine pools. */
  groupNames: Set<string>;
}

export function clusterOf({ tags }: TaggedResource): string | undefined {
  const owned = Object.keys(tags).filter((key) => tags[key] === 'owned');
  const namesUnder = (prefix: string): string[] =>
    owned.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  return [...namesUnder(clusterTag('')), ...namesUnder(cloudProviderTag(''))][0];
}

/** Says why no object claims the resource, or gives undefined if one does or it is not ours. */
export function whyUnclaimed(resource: TaggedResource, claims: Claims): string | undefined {
  const { id, tags } = resource;
  const [ownerId, cluster] = [tags[ownerIdTag], clusterOf(resource)];
  const guests = Object.keys(tags).filter((key) => key.startsWith(guestTagPrefix));
  if (claims.resourceIds.has(id) || guests.some((key) => claims.ownerIds.has(key.slice(guestTagPrefix.length))))
    return undefined;
  if (ownerId !== undefined && claims.ownerIds.has(ownerId)) return undefined;
  if (cluster === undefined) return (ownerId ?? guests[0]) && 'no object has its owner id';
  if (!claims.clusterNames.has(cluster)) return `there is no cluster ${cluster}`;
  if (ownerId !== undefined) return `no object has its owner id; it may belong to another cluster named ${cluster}`;
  return whyLeftByCapa(resource, claims);
}

/** Without an owner id only names can tell, and the cluster's name is not enough for what belongs to a machine or pool. */
function whyLeftByCapa({ kind, id, tags }: TaggedResource, claims: Claims): string | undefined {
  if (kind === 'auto-scaling-group') return claims.groupNames.has(id) ? undefined : `there is no AWSMachinePool ${id}`;
  const machine = tags[machineNameTag];
  if (machine === undefined) return undefined;
  if (!claims.machines.has(machine)) return `there is no Machine ${machine}`;
  return kind === 'instance' && claims.machines.get(machine) ? `Machine ${machine} has another instance` : undefined;
}
