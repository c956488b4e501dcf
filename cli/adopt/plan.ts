// What has to change so that one cluster's objects own the resources that exist.
import { randomUUID } from 'node:crypto';
import * as types from '../../api/resources.ts';
import type { Surveyed } from '../../cloud/inventory/survey.ts';
import { formatBinding, ownerIdTag } from '../../cloud/ownership/binding.ts';
import { guestTagPrefix } from '../../cloud/storage/bucket-state.ts';
import { cloudProviderTag, clusterTag, diffTags, machineNameTag, type Tags } from '../../cloud/tags.ts';
import { type Claimant, isBoundTo, names } from '../shared/claimants.ts';
import { addNamedByUser, type Match, match, type Situation } from './match.ts';
import { nameClashes, wantedNames } from './names.ts';
import { lookalikes } from './untagged.ts';

export interface Retag {
  resource: Surveyed;
  tags: Tags;
}

export interface Adoption {
  claimant: Claimant;
  ownerId: string;
  capaDefaults: boolean;
  retags: Retag[];
  /** The live objects that own some of these resources now. */
  takenFrom: Claimant[];
}

export interface ClusterPlan {
  /** The AWSCluster or control plane. */
  head: Claimant;
  /** The head's comes last. */
  adoptions: Adoption[];
  notes: string[];
  /** With any, nothing is done for the cluster. */
  problems: string[];
}

/** The manager puts back the rest. */
function basicTags({ kind }: Surveyed, claimant: Claimant, head: Claimant): Tags {
  const { eksClusterName = head.cluster } = head.object.spec;
  const isInEks = claimant === head ? kind === 'eks-cluster' : claimant.type.kind !== types.awsFargateProfiles.kind;
  const keyOf = ['iam-role', 'eks-nodegroup', 'fargate-profile'].includes(kind) ? cloudProviderTag : clusterTag;
  return { [keyOf(isInEks ? eksClusterName : head.cluster)]: 'owned' };
}

function adoptionOf({ claimant, formerId, resources }: Match, { head, claimants, all }: Situation): Adoption {
  const isMachine = claimant.type.kind === types.awsMachines.kind;
  // An id that other resources have was copied from another object.
  const keepsId = claimant.ownerId && !all.some(({ ownerId }) => ownerId === claimant.ownerId);
  const ownerId = formerId ?? (keepsId ? claimant.ownerId : undefined) ?? randomUUID();
  const capaDefaults = resources.some(({ binding, isProviderMade }) =>
    binding ? binding.capaDefaults : isProviderMade && isMachine,
  );
  // A pool's launch template gives its instances the bare id, and a change to it would roll them.
  const isFromTemplate = ({ kind }: Surveyed): boolean =>
    claimant !== head && !isMachine && ['instance', 'volume', 'network-interface'].includes(kind);
  const retags = all
    .filter((each) => resources.includes(each) && !isFromTemplate(each))
    .flatMap((resource): Retag[] => {
      const { binding = { id: ownerId, capaDefaults }, tags } = resource;
      const bindingTag = {
        [ownerIdTag]: formatBinding({ ...binding, id: binding.id || ownerId, address: claimant.address }),
      };
      const { set } = diffTags(tags, {
        ...bindingTag,
        ...(!resource.isProviderMade && basicTags(resource, claimant, head)),
        ...(isMachine &&
          (machineNameTag in tags || resource.kind === 'instance') && { [machineNameTag]: claimant.parent }),
      });
      return Object.keys(set).length > 0 ? [{ resource, tags: { ...set, ...bindingTag } }] : [];
    });
  // Until its first pass under Capstan, a machine holds CAPA's instance only by its id and namespace.
  const holds = (other: Claimant, resource: Surveyed): boolean =>
    resource.ownerId
      ? other.ownerId === ownerId && isBoundTo(other, resource)
      : resource.kind === 'instance' && resource.namespace === other.namespace && names(other, resource);
  const takenFrom = claimants.filter(
    (other) => other !== claimant && retags.some(({ resource }) => holds(other, resource)),
  );
  return { claimant, ownerId, capaDefaults, retags: [...guestRetags(claimant, ownerId, all), ...retags], takenFrom };
}

/** A bucket that another cluster made has a tag for each of its guests. */
function guestRetags({ cluster, address }: Claimant, id: string, all: Surveyed[]): Retag[] {
  const [key, value] = [guestTagPrefix + id, `${cluster}@${address}`];
  const buckets = all.filter(({ tags }) => key in tags && ![cluster, value].includes(tags[key] ?? ''));
  return buckets.map((resource) => ({ resource, tags: { [key]: value } }));
}

function problemsOf({ claimant, formerId, resources }: Match, { head, all }: Situation, matches: Match[]): string[] {
  const rival = matches.find((other) => formerId && other.formerId === formerId && other.claimant !== claimant);
  const own = all.find((each) => each.binding?.address && isBoundTo(claimant, each) && !resources.includes(each));
  return [
    ...nameClashes(claimant, head, resources),
    ...(rival ? [`${claimant.address} and ${rival.claimant.address} lead to the same resources; delete one`] : []),
    ...(own && formerId !== claimant.ownerId
      ? [
          `${claimant.address} has made ${own.id} already; delete the object, and create it again with its Cluster paused`,
        ]
      : []),
  ];
}

/** A pool under a new name would start a second set of nodes beside the former one's. */
function renamedPools(matches: Match[], unmatched: Surveyed[], { head }: Situation): string[] {
  return matches
    .filter(({ resources, claimant }) => resources.length === 0 && claimant !== head)
    .flatMap(({ claimant }) => nameClashes(claimant, head, unmatched).slice(0, 1))
    .map((clash) => `${clash}, or pass --leave-unmatched`);
}

function notesOf(matches: Match[], unmatched: Surveyed[], { head, all }: Situation): string[] {
  const sought = matches.flatMap(({ claimant }) => wantedNames(claimant, head));
  const owned = matches.flatMap(({ resources }) => resources);
  return [
    ...unmatched.map(({ kind, id }) => `no object takes the ${kind} ${id}; capstan orphans will list it`),
    ...lookalikes(head, sought, owned, all).map(
      ({ kind, id }) => `the ${kind} ${id} has no owner tag; if it is to go with the cluster, pass it as --resource`,
    ),
  ];
}

export function planCluster(situation: Situation): ClusterPlan {
  const { head, choices } = situation;
  const { matches, unmatched } = match(situation);
  addNamedByUser(situation, matches);
  const found = matches.filter(({ resources }) => resources.length > 0);
  const adoptions = found
    .map((each) => adoptionOf(each, situation))
    .filter(({ claimant, ownerId, retags }) => retags.length > 0 || claimant.ownerId !== ownerId);
  const unasked = adoptions
    .flatMap(({ takenFrom }) => takenFrom)
    .filter(({ address, namespace }) => !choices.takeFrom?.some((each) => [address, namespace].includes(each)));
  const problems = [
    ...found.flatMap((each) => problemsOf(each, situation, found)),
    ...(choices.leaveUnmatched ? [] : renamedPools(matches, unmatched, situation)),
    ...unasked.map(
      ({ address }) => `${address} still owns these resources; to take them from it, pass --take-from ${address}`,
    ),
  ];
  const notes = notesOf(matches, unmatched, situation);
  return { head, adoptions, notes, problems: adoptions.length > 0 ? problems : [] };
}
