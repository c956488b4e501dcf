import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import type { Grant } from '../declarations/grants.ts';
import type { Change } from '../engine/change.ts';

/** A resource of a kind that Capstan makes, whoever made this one. */
export interface Item {
  /** Its id in EC2, and for most other kinds its ARN. */
  id: string;
  /** For a kind that keeps its owner elsewhere than in a tag, that owner is shown here as the tag. */
  tags: Record<string, string>;
  /** For the kinds that a controller looks up by name. */
  name?: string;
  vpcId?: string;
  /** What a spec's `controlPlaneEndpoint.host` would hold. */
  endpoint?: string;
  /** The cluster that a provider made it for, where something other than a tag shows that. */
  madeFor?: string;
  /** The ids of the Elastic IPs that it holds. */
  addressIds?: string[];
  /** The subnets that a route table serves, and whether it leads them to the internet. */
  routing?: { subnetIds: string[]; isPublic: boolean };
  /** It goes with another resource, as a volume does with its instance. */
  isPart?: boolean;
  /** AWS is deleting it. */
  isEnding?: boolean;
  /** Sets these tags and keeps the others. */
  setTags(aws: Aws, tags: Record<string, string>): Promise<unknown>;
  /** Removes its references to other resources, which would keep those from being deleted. */
  unlinking?: Change[];
  /** The next step in deleting it. */
  removal(aws: Aws): Change[] | Promise<Change[]>;
}

/** An item, with where it was found. */
export interface Located extends Item {
  kind: string;
  account: string;
  /** `global` for a kind that has none. */
  region: string;
  /** The credentials that could list it. */
  aws: Aws;
}

/**
 * Deleting and retagging both go in this order, each kind before those that it uses, so the VPC shows whose a cluster
 * was until all else is done. The kinds of one stage go side by side.
 */
export const deletionStages = [
  // A DNS name or an OIDC provider must not outlast what it points to: someone else could get that.
  'pointers',
  'compute',
  'used-by-compute',
  'access',
  'network-settings',
  'subnets',
  'vpc',
] as const;

/** How `capstan orphans` and `capstan adopt` find every resource of one kind. */
export interface Listing {
  kind: string;
  /** `position` only sorts the kinds of a stage in what the commands print. Without one, a kind comes last. */
  order: { stage: (typeof deletionStages)[number]; position?: number };
  /** What an operator must be allowed on all resources to list it, besides the manager's actions. */
  permissions?: Grant[];
  /** The kind belongs to an account and to none of its regions. */
  isGlobal?: boolean;
  /** Capstan makes it only in a VPC of its own, so it belongs to whoever owns that VPC. */
  onlyInOwnVpc?: boolean;
  list(aws: Aws): Promise<Item[]>;
}

/** Leaves out what vanished between a listing and the call for its details. */
export async function describeEach<Entry>(
  entries: Entry[],
  describe: (entry: Entry) => Promise<Item | undefined>,
): Promise<Item[]> {
  const items = await Promise.all(entries.map((entry) => unless(describe(entry), 'not-found')));
  return items.filter((item) => item !== undefined);
}
