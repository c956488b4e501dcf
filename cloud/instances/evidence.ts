// Gathers what the ownership check needs for a machine: the resources that it may own, with their tags.
import { Aws } from '../account/aws.ts';
import { listChunks } from '../bootstrap-data/chunk-listing.ts';
import type { Clues, Evidence, Sighting } from '../ownership/decision.ts';
import { bindingIn, isProviderMade, namespaceIn, type Owner, owns } from '../ownership/owner.ts';
import { clusterTag, machineNameTag, type TagList, tagValue, toTagList } from '../tags.ts';
import { hostsAtAddress } from './host.ts';
import {
  groupNameOf,
  type Instance,
  instancesByAddress,
  instancesById,
  instancesByMachine,
  instancesByOwnerId,
  isEnding,
  parseProviderId,
} from './lookups.ts';
import type { MachineScope } from './machine.ts';

/** Live instances that an earlier object of the same name launched. In format 1, only their `MachineName` tag shows that. */
async function launchedEarlier(aws: Aws, scope: MachineScope): Promise<Instance[]> {
  const { owner, machineName, vpcId, spec } = scope;
  const found = await Promise.all([
    aws.read(instancesByAddress, owner.address),
    aws.readAll(instancesByMachine, [machineName || undefined]),
  ]);
  return found.flat().filter((instance) => {
    // Another management cluster may have a cluster and a machine of the same names, but not in this VPC.
    const isInNetwork = instance.vpcId === vpcId || instance.subnetId === spec.subnet?.id;
    const isOfCluster =
      owns({ ...owner, id: bindingIn(instance.Tags)?.id ?? '' }, instance.Tags) && isOfThisCluster(owner, instance);
    return !isEnding(instance) && isOfCluster && isInNetwork;
  });
}

/** A machine of the same name may have been in another cluster of the namespace. */
function isOfThisCluster({ clusterName }: Owner, { Tags }: { Tags?: TagList }): boolean {
  return !isProviderMade(Tags) || tagValue(Tags, clusterTag(clusterName)) === 'owned';
}

/** The Dedicated Host and the bootstrap data. Listing the data costs a call, so a new machine skips that. */
async function madeBeforeLaunch(aws: Aws, scope: MachineScope, hasPast: boolean): Promise<Sighting[]> {
  const { owner } = scope;
  const [hosts, chunks] = await Promise.all([hostsAtAddress(aws, scope), hasPast ? listChunks(aws) : []]);
  const clues = (): Promise<Clues> => Promise.resolve({ namespaces: [] });
  return [
    ...hosts.map(({ HostId, Tags }) => ({ what: `Dedicated Host ${HostId}`, Tags })),
    ...chunks
      .filter(({ tags }) => bindingIn(tags)?.address === owner.address)
      .map(({ prefix, tags }) => ({ what: `bootstrap data ${prefix}`, Tags: toTagList(tags) })),
  ].flatMap((each) => (isOfThisCluster(owner, each) ? { what: each.what, tags: each.Tags, named: false, clues } : []));
}

interface Circumstances {
  /** A cluster is `ready` only after it has passed its own ownership check. */
  cluster: { ready: boolean; externallyManaged: boolean } | undefined;
  /** The object has been reconciled before, but its journal may be incomplete. */
  hasPast: boolean;
}

export async function machineEvidence(
  aws: Aws,
  scope: MachineScope,
  { cluster, hasPast }: Circumstances,
): Promise<Evidence> {
  const isInProvenCluster = cluster?.ready ?? false;
  const { spec, launch, machineName, owner } = scope;
  const namedId = parseProviderId(spec.providerID ?? '')?.id;
  const [withId, earlier] = await Promise.all([
    scope.hasStoredOwnerId ? aws.read(instancesByOwnerId, owner.id) : [],
    isInProvenCluster && !launch.providerId ? launchedEarlier(aws, scope) : [],
  ]);
  const named = withId.some(({ id }) => id === namedId) ? [] : await aws.readAll(instancesById, [namedId]);
  const sightings = [...withId, ...named, ...earlier].map(({ id, Tags }): Sighting => {
    const shown = tagValue(Tags, machineNameTag);
    const isAnothers = (!!shown && !!machineName && shown !== machineName) || groupNameOf({ Tags }) !== undefined;
    const namespaces = [namespaceIn(Tags) ?? []].flat();
    return {
      what: `instance ${id}`,
      tags: Tags,
      named: id === namedId,
      clues: () => Promise.resolve({ namespaces, isAnothers }),
    };
  });
  // Where someone else made the network, nothing ties a host or data to this management cluster.
  const looksFurther = sightings.length === 0 && isInProvenCluster && !cluster?.externallyManaged;
  return { sightings: looksFurther ? await madeBeforeLaunch(aws, scope, hasPast) : sightings, isInProvenCluster };
}
