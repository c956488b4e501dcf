import * as types from '../../api/resources.ts';
import { globalRegion, type Surveyed } from '../../cloud/inventory/survey.ts';
import { groupBy } from '../../cloud/lists.ts';
import { machineNameTag } from '../../cloud/tags.ts';
import { type Claimant, isBoundTo, isClusterLevel, names } from '../shared/claimants.ts';

export interface Orphan extends Surveyed {
  reason: string;
  /** Why it must not be deleted. */
  kept?: string;
}

/** CAPA puts a cluster without a region into its own, which may be any. */
function isInRegion({ object: { spec } }: Claimant, { region }: Surveyed): boolean {
  return !spec.region || [spec.region, globalRegion].includes(region);
}

function hasClusterName(claimant: Claimant, resource: Surveyed): boolean {
  const isNamed =
    resource.cluster && [claimant.cluster, claimant.object.spec.eksClusterName].includes(resource.cluster);
  return !!isNamed && isClusterLevel(claimant) && isInRegion(claimant, resource);
}

/** Says why no object claims the resource, or gives undefined if one does. */
function whyUnclaimed(resource: Surveyed, claimants: Claimant[]): string | undefined {
  const { ownerId, guestIds, cluster, binding } = resource;
  if (claimants.some((each) => isBoundTo(each, resource) || guestIds.includes(each.ownerId ?? ''))) return undefined;
  if (ownerId && binding?.address) {
    const isThere = claimants.some(({ address }) => address === binding.address);
    return isThere ? 'the object at its address has another owner id' : 'there is no object at its address';
  }
  if (cluster === undefined) return (ownerId ?? guestIds[0]) && 'no object has its owner id';
  if (!ownerId && claimants.some((each) => !isClusterLevel(each) && names(each, resource))) return undefined;
  if (!claimants.some((each) => hasClusterName(each, resource))) return `there is no cluster ${cluster}`;
  if (ownerId) return `no object has its owner id; it may belong to another cluster named ${cluster}`;
  return whyLeftWithoutId(resource, claimants);
}

/** Only names can tell, and the cluster's name is not enough for what belongs to a machine or pool. */
function whyLeftWithoutId({ kind, id, tags, binding }: Surveyed, claimants: Claimant[]): string | undefined {
  if (kind === 'auto-scaling-group') {
    const pools = claimants.filter(({ type }) => type.kind === types.awsMachinePools.kind);
    return pools.some(({ object }) => object.metadata.name === id) ? undefined : `there is no AWSMachinePool ${id}`;
  }
  const machines = claimants.filter(({ type }) => type.kind === types.awsMachines.kind);
  const name = tags[machineNameTag];
  // An instance of a shared launch is at first only reserved for a namespace.
  if (binding?.address) {
    const isAwaited = machines.some(
      ({ namespace, object }) => namespace === binding.address && !object.spec.providerID,
    );
    return isAwaited ? undefined : `no machine in namespace ${binding.address} waits for an instance`;
  }
  if (name === undefined) return undefined;
  const machine = machines.find(({ parent }) => parent === name);
  if (!machine) return `there is no Machine ${name}`;
  return kind === 'instance' && machine.object.spec.providerID ? `Machine ${name} has another instance` : undefined;
}

/** `waiting` are the objects that own nothing, and so may have taken the place of the resource's owner. */
function heirOf(orphan: Orphan, claimants: Claimant[], waiting: Claimant[]): Claimant | undefined {
  const { ownerId, binding, namespace, kind, name } = orphan;
  const uses = (each: Claimant): boolean =>
    (!!ownerId && each.ownerId === ownerId) ||
    names(each, orphan) ||
    (kind === 'bucket' && !!name && each.object.spec.s3Bucket?.name === name);
  const succeeds = (each: Claimant): boolean =>
    each.address === binding?.address ||
    (hasClusterName(each, orphan) && each.namespace === (namespace ?? each.namespace));
  return claimants.find(uses) ?? waiting.find(succeeds);
}

/** A cluster is adopted whole, so what one object waits for keeps all that was made with it. */
function keepForHeirs(orphans: Orphan[], claimants: Claimant[], waiting: Claimant[]): void {
  const keysOf = ({ ownerId, namespace, cluster, account }: Orphan): [string | undefined, string] => [
    ownerId,
    `${account} ${namespace} ${cluster}`,
  ];
  const reasons = new Map<string | undefined, string>();
  for (const orphan of orphans) {
    const heir = heirOf(orphan, claimants, waiting);
    if (!heir) continue;
    orphan.kept = `${heir.address} uses it, or waits to adopt it`;
    if (orphan.kind === 'bucket') continue;
    const [id, cluster] = keysOf(orphan);
    if (id) reasons.set(id, orphan.kept);
    if (isClusterLevel(heir)) reasons.set(cluster, orphan.kept);
  }
  for (const orphan of orphans) {
    orphan.kept ??= keysOf(orphan).flatMap((key) => reasons.get(key) ?? [])[0];
    if (orphan.guestIds.length > (orphan.ownerId ? 0 : 1)) orphan.kept ??= 'several clusters have used it';
  }
}

export function findOrphans(resources: Surveyed[], claimants: Claimant[]): Orphan[] {
  const orphans = resources
    .filter(({ isProviderMade, isPart, isEnding }) => isProviderMade && !isPart && !isEnding)
    .flatMap((resource): Orphan[] => {
      const reason = whyUnclaimed(resource, claimants);
      return reason ? [{ ...resource, reason }] : [];
    });
  const byOwner = groupBy(resources, ({ ownerId }) => ownerId);
  const waiting = claimants.filter((each) => !byOwner.get(each.ownerId)?.some((owned) => isBoundTo(each, owned)));
  keepForHeirs(orphans, claimants, waiting);
  return orphans;
}
