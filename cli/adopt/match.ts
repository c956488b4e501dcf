// Which resources each of a cluster's objects is to own.
import * as types from '../../api/resources.ts';
import { isClusterResource } from '../../cloud/inventory/attribution.ts';
import type { Surveyed } from '../../cloud/inventory/survey.ts';
import { poolNameLabel } from '../../controllers/framework/metadata.ts';
import { type Claimant, isClusterLevel, names } from '../shared/claimants.ts';
import type { AdoptionChoices } from './command.ts';
import { formerClusterId, formerMemberId, Obstacle } from './former-owner.ts';
import { hasName, wantedNames } from './names.ts';
import { untaggedOfCluster, untaggedOfMember } from './untagged.ts';

/** An object and what it is to own. */
export interface Match {
  claimant: Claimant;
  formerId: string | undefined;
  resources: Surveyed[];
}

export interface Situation {
  head: Claimant;
  /** Of the whole management cluster. */
  claimants: Claimant[];
  /** Of the cluster's account and region. */
  all: Surveyed[];
  choices: AdoptionChoices;
}

/** The machines of a pool own nothing. */
function membersOf({ head, claimants }: Situation): Claimant[] {
  return claimants.filter(
    (each) =>
      each.namespace === head.namespace &&
      each.cluster === head.cluster &&
      !isClusterLevel(each) &&
      !(each.type.kind === types.awsMachines.kind && each.object.metadata.labels?.[poolNameLabel]),
  );
}

/** Also gives what the former cluster's machines and pools have that no object matches. */
export function match(situation: Situation): { matches: Match[]; unmatched: Surveyed[] } {
  const { head, claimants, all, choices } = situation;
  const named = all.filter(
    ({ ownerId, cluster = head.cluster, isEnding }) => ownerId && cluster === head.cluster && !isEnding,
  );
  const withId = (id: string | undefined): Surveyed[] => named.filter(({ ownerId }) => ownerId === id);
  const formerId = formerClusterId(
    head,
    named,
    claimants.filter((each) => each !== head),
    choices,
  );
  const network = withId(formerId);
  const namespaces = [head.namespace, choices.from, ...network.map(({ namespace }) => namespace)];
  const [vpcIds, clusterIds] = [
    network.map(({ vpcId }) => vpcId),
    named.filter(isClusterResource).map(({ ownerId }) => ownerId),
  ];
  const ofMembers = named.filter(({ ownerId }) => !clusterIds.includes(ownerId));
  // Namesakes' machines are told apart by the namespace, and within one by the VPC.
  const isElsewhere = ({ vpcId }: Surveyed): boolean => !!formerId && !!vpcId && !vpcIds.includes(vpcId);
  const strangers = new Set(ofMembers.filter(isElsewhere).map(({ ownerId }) => ownerId));
  const members = membersOf(situation).map((claimant): Match => {
    const candidates = ofMembers.filter(
      (each) =>
        each.ownerId === claimant.ownerId ||
        names(claimant, each) ||
        (!strangers.has(each.ownerId) && (!each.namespace || namespaces.includes(each.namespace))),
    );
    const id = formerMemberId(claimant, head, candidates);
    return { claimant, formerId: id, resources: [...withId(id), ...untaggedOfMember(claimant, all)] };
  });
  const headMatch = {
    claimant: head,
    formerId,
    resources: [...network, ...untaggedOfCluster(head, network, all, choices)],
  };
  const isLeft = (each: Surveyed): boolean =>
    !each.isPart &&
    !strangers.has(each.ownerId) &&
    namespaces.includes(each.namespace) &&
    !members.some(({ formerId: id }) => id === each.ownerId);
  return { matches: [...members, headMatch], unmatched: formerId ? ofMembers.filter(isLeft) : [] };
}

/** Each goes to the object that looks for its name, or else to the cluster's. */
export function addNamedByUser({ head, all, choices }: Situation, matches: Match[]): void {
  for (const id of choices.resource ?? []) {
    const resource = all.find((each) => each.id === id);
    if (!resource)
      throw new Obstacle(
        `${id} is not found in the cluster's account and region; give an EC2 id, an Auto Scaling group's name or an ARN`,
      );
    if (matches.some(({ resources }) => resources.includes(resource))) continue;
    if (resource.ownerId || (resource.cluster ?? head.cluster) !== head.cluster)
      throw new Obstacle(`${id} belongs to another object`);
    if (resource.kind === 'vpc') throw new Obstacle(`a VPC is taken with --own-vpc`);
    if (resource.kind === 'instance' && resource.tags.Name !== `${head.cluster}-bastion`) {
      throw new Obstacle(`an instance is taken by the AWSMachine that names it in spec.providerID`);
    }
    const seeker = matches.find(({ claimant }) => wantedNames(claimant, head).some((name) => hasName(resource, name)));
    (seeker ?? matches.at(-1))?.resources.push(resource);
  }
}
