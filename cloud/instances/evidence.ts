// What AWS shows of the owner of a machine's instance.
import { Aws } from '../account/aws.ts';
import type { Clues, Evidence, Sighting } from '../ownership/decision.ts';
import { bindingIn, isProviderMade, namespaceIn, type Owner, owns } from '../ownership/owner.ts';
import { clusterTag, machineNameTag, type TagList, tagValue } from '../tags.ts';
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

/** The cluster that the machine is in. Absent while it is not known to be the one that its object stands for. */
interface ProvenCluster {
  /** Someone else made its network, so nothing ties it to this management cluster. */
  externallyManaged: boolean;
}

/** Live instances that an earlier object of the same name launched. Format 1 names only the Machine. */
async function launchedEarlier(aws: Aws, scope: MachineScope, cluster: ProvenCluster): Promise<Instance[]> {
  const { owner, machineName, vpcId, spec } = scope;
  const found = await Promise.all([
    aws.read(instancesByAddress, owner.address),
    aws.readAll(instancesByMachine, [machineName || undefined]),
  ]);
  return found.flat().filter((instance) => {
    const isInNetwork = instance.vpcId === vpcId || instance.subnetId === spec.subnet?.id;
    const isOfCluster =
      owns({ ...owner, id: bindingIn(instance.Tags)?.id ?? '' }, instance.Tags) && isOfThisCluster(owner, instance);
    return !isEnding(instance) && isOfCluster && (isInNetwork || !cluster.externallyManaged);
  });
}

/** A machine of the same name may have been in another cluster of the namespace. */
function isOfThisCluster({ clusterName }: Owner, { Tags }: { Tags?: TagList }): boolean {
  return !isProviderMade(Tags) || tagValue(Tags, clusterTag(clusterName)) === 'owned';
}

export async function machineEvidence(
  aws: Aws,
  scope: MachineScope,
  cluster: ProvenCluster | undefined,
): Promise<Evidence> {
  const { spec, notes, machineName, owner } = scope;
  const namedId = parseProviderId(spec.providerID ?? '')?.id;
  const isUnbound = notes.get('providerId') === undefined;
  const [withId, earlier] = await Promise.all([
    scope.claimed ? aws.read(instancesByOwnerId, owner.id) : [],
    cluster && isUnbound ? launchedEarlier(aws, scope, cluster) : [],
  ]);
  const named = withId.some(({ id }) => id === namedId) ? [] : await aws.readAll(instancesById, [namedId]);
  const sightings = [...withId, ...named, ...earlier].map(({ id, Tags }): Sighting => {
    const shown = tagValue(Tags, machineNameTag);
    const isOfOtherMachine = (!!shown && !!machineName && shown !== machineName) || groupNameOf({ Tags }) !== undefined;
    // No address is in the namespace without a name.
    const namespaces = isOfOtherMachine ? [''] : [namespaceIn(Tags) ?? []].flat();
    return { what: `instance ${id}`, tags: Tags, named: id === namedId, clues: () => Promise.resolve({ namespaces }) };
  });
  // Where someone else made the network, nothing ties a host to this management cluster.
  const hosts = sightings.length === 0 && cluster && !cluster.externallyManaged ? await hostsAtAddress(aws, scope) : [];
  for (const { HostId, Tags } of hosts.filter((host) => isOfThisCluster(owner, host))) {
    const clues = (): Promise<Clues> => Promise.resolve({ namespaces: [] });
    sightings.push({ what: `Dedicated Host ${HostId}`, tags: Tags, named: false, clues });
  }
  return { sightings, isInProvenCluster: cluster !== undefined };
}
