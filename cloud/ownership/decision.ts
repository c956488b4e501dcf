// What an object may do, given what AWS shows at its address. Every object asks before it writes anything.
import { adoptAnnotation } from '../../api/annotations.ts';
import { type Binding, namespaceOf } from './binding.ts';
import { type AnyTags, bindingIn, type OwnerIdentity, type Ownership, ownership, owns } from './owner.ts';

/** A resource that may be the object's. */
export interface Sighting {
  /** For messages, such as "VPC vpc-123". */
  what: string;
  tags: AnyTags;
  /** An id in the object's spec leads to it, as in a backup and unlike in a manifest from Git. */
  named: boolean;
  /** The spec names another resource in its place. */
  contradictsSpec?: boolean;
  /** The tags by which CAPA marks it as the cluster's, where they are not the usual one. */
  capaKeys?: string[];
  /** Asked for only if it is in format 1, with the id that it has. */
  clues(id: string): Promise<Clues>;
}

/** What AWS shows of the owner of resources in format 1, whose tags have no address. */
export interface Clues {
  /** The namespaces that its machines or launch templates name. */
  namespaces: string[];
  /** Whether a resource has the default name that an object at this address would give it. */
  isNamedAfter?(address: string): boolean;
  /** It names another object of the same namespace. */
  isAnothers?: boolean;
  /** Whether it was made under CAPA's defaults, where that shows. */
  capaDefaults?: boolean;
}

export interface Evidence {
  sightings: Sighting[];
  /** The object's cluster is proven to be its own, so what is at its address can be no other object's. */
  isInProvenCluster?: boolean;
  /** The object would go into this cluster, which is not proven to be that of its control plane. */
  foreignCluster?: { what: string; isAnothers: boolean };
  /** A resource that the journal says was the object's, and that has no tag left to show it. */
  untagged?: string;
  /** A Cluster has one object of this kind, so the Cluster's resources under another name are a predecessor's. */
  isOnePerCluster?: boolean;
}

export interface Applicant {
  owner: OwnerIdentity;
  /** Its annotations were copied from an object at another address. */
  isCopy: boolean;
  /** It has the adopt annotation. */
  mayAdopt: boolean;
  /** The addresses of the other objects in the management cluster that have this owner id. */
  otherHolders(id: string): Promise<string[]>;
}

export interface Refusal {
  reason: string;
  message: string;
  /** The resources may be this object's after all, so deleting it must not leave them behind without a word. */
  holdsDeletion?: boolean;
}

export type Decision =
  /** `found` says whether the object has resources already. */
  | { is: 'proceed'; found: boolean }
  /** The object's resources have another id, which it takes back. AWS needs no write. */
  | { is: 'take-id'; binding: Binding }
  /** The object's id is another's, and it has no resources. */
  | { is: 'start-over' }
  | ({ is: 'stop' } & Refusal);

/** `unknown` and `disputed` are for format 1: nothing shows whose it is, or two objects have its id. */
type Place = 'here' | 'elsewhere' | 'unknown' | 'disputed';

interface Placed extends Sighting {
  binding: Binding;
  place: Place;
}

async function placeOf(binding: Binding, sighting: Sighting, applicant: Applicant): Promise<Place> {
  const { owner, isCopy } = applicant;
  if (binding.address !== undefined) return binding.address === owner.address ? 'here' : 'elsewhere';
  if (!owns({ ...owner, id: binding.id }, sighting.tags, false, sighting.capaKeys)) return 'elsewhere';
  const [clues, holders] = await Promise.all([sighting.clues(binding.id), applicant.otherHolders(binding.id)]);
  const holdsId = binding.id === owner.id && !isCopy;
  if (clues.isAnothers || (!holdsId && holders.length > 0)) return 'elsewhere';
  // A name comes first: it cannot be changed, whereas any tenant can put an instance beside the owner's.
  const everyone = [owner.address, ...holders];
  const namedAfter = everyone.filter((address) => clues.isNamedAfter?.(address));
  const inShownNamespace = everyone.filter(
    (address) => clues.namespaces.length === 0 || clues.namespaces.includes(namespaceOf(address)),
  );
  const candidates = namedAfter.length > 0 ? namedAfter : inShownNamespace;
  if (candidates.length === 0) return 'unknown';
  if (!candidates.includes(owner.address)) return 'elsewhere';
  if (candidates.length > 1) return 'disputed';
  return holdsId || clues.namespaces.length === 1 || namedAfter.length > 0 ? 'here' : 'unknown';
}

const adoptCommand = 'have an operator run `capstan adopt`';

const refusals = {
  disputed: ({ what }: Sighting): Refusal => ({
    reason: 'DuplicateOwnerId',
    message: `another object has this one's owner id, and AWS does not show whose ${what} is; ${adoptCommand} for the one that made it`,
    holdsDeletion: true,
  }),
  predecessor: ({ what }: Sighting): Refusal => ({
    reason: 'NeedsAdoption',
    message:
      `${what} was made for an earlier object of this name, or by another management cluster; if no other manages it, ` +
      `set the annotation ${adoptAnnotation} to "true" on this object or its Cluster`,
  }),
  superseded: ({ what }: Sighting): Refusal => ({
    reason: 'NeedsAdoption',
    message: `${what} was made for an object of this name, but the spec names another; create this object again without the ids in its spec`,
  }),
  renamed: ({ what }: Sighting): Refusal => ({
    reason: 'NeedsAdoption',
    message: `${what} was made for this Cluster by an object of another name; if that one is gone, ${adoptCommand}`,
  }),
  ambiguous: (all: Sighting[]): Refusal => ({
    reason: 'AmbiguousOwnership',
    message: `${all.map(({ what }) => what).join(' and ')} were made for different objects of this name; name the right one in the spec`,
  }),
  foreignCluster: ({ what, isAnothers }: NonNullable<Evidence['foreignCluster']>): Refusal => ({
    reason: 'OwnedByAnotherCluster',
    message: `${what} is not shown to belong to this cluster's control plane; see that object's conditions`,
    holdsDeletion: !isAnothers,
  }),
  untagged: (what: string): Refusal => ({
    reason: 'OwnerTagMissing',
    message: `${what} has lost the tags that show it to be this object's; ${adoptCommand}`,
    holdsDeletion: true,
  }),
  taken: ({ what, place }: Placed): Refusal => ({
    reason: 'OwnedByAnotherCluster',
    message:
      `the spec names ${what}, which belongs to another object; create this one again without that object's ids, ` +
      `or if it takes that one's place, ${adoptCommand}`,
    holdsDeletion: place === 'unknown',
  }),
};

/** The reasons with which an object stands still because its resources may be another's. */
export const refusalReasons = ['DuplicateOwnerId', 'NeedsAdoption', 'AmbiguousOwnership', 'OwnedByAnotherCluster'];

export async function decide(applicant: Applicant, evidence: Evidence): Promise<Decision> {
  const { owner } = applicant;
  if (evidence.foreignCluster) return { is: 'stop', ...refusals.foreignCluster(evidence.foreignCluster) };
  if (evidence.untagged) return { is: 'stop', ...refusals.untagged(evidence.untagged) };
  const placed: Placed[] = [];
  for (const sighting of evidence.sightings) {
    const binding = bindingIn(sighting.tags);
    if (binding?.id) placed.push({ ...sighting, binding, place: await placeOf(binding, sighting, applicant) });
  }
  const disputed = placed.find(({ place }) => place === 'disputed');
  if (disputed) return { is: 'stop', ...refusals.disputed(disputed) };
  const here = placed.filter(({ place }) => place === 'here');
  if (here.length > 0) return decideAtAddress(applicant, evidence, here);

  const taken = placed.find(({ named }) => named);
  if (taken) return { is: 'stop', ...refusals.taken(taken) };
  const statusOf = ({ tags, capaKeys }: Sighting): Ownership => ownership(owner, tags, capaKeys);
  const adopted = evidence.sightings.some((each) => each.named && statusOf(each) === 'unbound');
  const namespaceAndKind = owner.address.slice(0, owner.address.lastIndexOf('/') + 1);
  const isOfCluster = (each: Placed): boolean =>
    statusOf(each) === 'namesake' && !!each.binding.address?.startsWith(namespaceAndKind);
  const renamed = evidence.isOnePerCluster && !adopted && placed.find(isOfCluster);
  if (renamed) return { is: 'stop', ...refusals.renamed(renamed) };
  if (applicant.isCopy || placed.some(({ binding }) => binding.id === owner.id)) return { is: 'start-over' };
  return { is: 'proceed', found: adopted };
}

async function decideAtAddress({ owner, mayAdopt }: Applicant, evidence: Evidence, here: Placed[]): Promise<Decision> {
  const named = here.filter((each) => each.named);
  const meant = named.length > 0 ? named : here;
  if (meant.some(({ binding }) => binding.id === owner.id)) return { is: 'proceed', found: true };
  const byId = [...new Map(meant.toReversed().map((each) => [each.binding.id, each])).values()];
  const [only] = byId;
  if (!only || byId.length > 1) return { is: 'stop', ...refusals.ambiguous(byId) };
  if (only.contradictsSpec) return { is: 'stop', ...refusals.superseded(only) };
  if (named.length === 0 && !mayAdopt && !evidence.isInProvenCluster)
    return { is: 'stop', ...refusals.predecessor(only) };
  const { binding } = only;
  const capaDefaults =
    binding.address === undefined ? (await only.clues(binding.id)).capaDefaults : binding.capaDefaults;
  return { is: 'take-id', binding: { ...binding, capaDefaults } };
}
