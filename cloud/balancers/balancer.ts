import type { HealthCheck, Listener } from '@aws-sdk/client-elastic-load-balancing';
import type { LoadBalancerStatus } from '../../api/load-balancer.ts';
import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import { type Calls, listLookup, type Lookup } from '../account/lookup.ts';
import type { Change } from '../engine/change.ts';
import { Report } from '../engine/report.ts';
import type { Resource } from '../engine/resource.ts';
import type { Owner } from '../ownership/owner.ts';
import { diffTags, fromTagList, tagDiffChanges, type TagList, type Tags, toTagList } from '../tags.ts';

/** A load balancer of any type. */
export interface Balancer {
  /** What calls name it by: the ARN, or a classic one's name. */
  ref: string;
  name: string;
  type: NonNullable<LoadBalancerStatus['loadBalancerType']>;
  dnsName: string;
  /** ELB's own zone for that name, which a Route 53 alias has to give. */
  hostedZoneId?: string;
  scheme: string;
  vpcId: string;
  state: string;
  stateReason?: string;
  zones: string[];
  /** The attached subnets, each with the allocation id of its Elastic IP, if it has one. */
  subnets: { id: string; allocationId?: string }[];
  groupIds: string[];
  ipAddressType?: LoadBalancerStatus['loadBalancerIPAddressType'];
  classic?: { listeners: Listener[]; healthCheck?: HealthCheck; instanceIds: string[] };
}

export interface NewBalancer {
  name: string;
  type: 'classic' | 'nlb' | 'alb';
  scheme: 'internet-facing' | 'internal';
  subnets: Balancer['subnets'];
  groupIds: string[];
  dualStack: boolean;
  /** Only a classic one is created with its listeners. */
  ports: { port: number; targetPort: number }[];
  tags: Tags;
}

/** What the classic and the current ELB API both offer, each in its own words. */
export interface BalancerApi {
  /** Keyed by `nameKey` or `vpcKey`. */
  balancers: Lookup<Balancer[]>;
  /** Keyed by ref. The current API's also serves target groups and listeners. */
  tags: Lookup<TagList>;
  create(aws: Calls, wanted: NewBalancer): Promise<unknown>;
  delete(aws: Calls, ref: string): Promise<unknown>;
  addTags(aws: Calls, ref: string, tags: { Key: string; Value: string }[]): Promise<unknown>;
  removeTags(aws: Calls, ref: string, keys: string[]): Promise<unknown>;
  setGroups(aws: Calls, ref: string, ids: string[]): Promise<unknown>;
  setSubnets(aws: Calls, balancer: Balancer, subnets: Balancer['subnets']): Promise<unknown>;
}

export type Tagged<Item> = Item & { tags: TagList };

export const maxPageSize = 400;
const maxTagged = 20;

// AWS ignores case in these names.
export const nameKey = (name: string): string => `name/${name.toLowerCase()}`;
export const vpcKey = (id: string): string => `vpc/${id}`;

/** ELB has no filters and one unknown name fails a call, so all callers share one listing of the region. */
export function balancerLookup(list: (aws: Calls) => Promise<Balancer[]>): Lookup<Balancer[]> {
  return listLookup({
    maxKeys: Number.MAX_SAFE_INTEGER,
    list,
    keysOf: ({ name, vpcId }) => [nameKey(name), vpcKey(vpcId)],
    idOf: ({ ref }) => ref,
  });
}

export function tagLookup(describe: (aws: Calls, refs: string[]) => Promise<[string, TagList][]>): BalancerApi['tags'] {
  return {
    maxKeys: maxTagged,
    refresh: 'normal',
    async run(aws, refs) {
      const found = new Map(await describe(aws, refs));
      return (ref) => toTagList(fromTagList(found.get(ref)));
    },
  };
}

/** Leaves out what has vanished since it was listed, or is too new to have its tags shown. */
export async function withTags<Item extends { ref: string }>(
  aws: Aws,
  api: BalancerApi,
  items: Item[],
): Promise<Tagged<Item>[]> {
  const lists = await Promise.all(items.map(({ ref }) => unless(aws.read(api.tags, ref), 'not-found')));
  return items.flatMap((item, index) => {
    const tags = lists[index];
    return tags ? [{ ...item, tags }] : [];
  });
}

export function tagChanges(
  api: BalancerApi,
  owner: Owner,
  what: string,
  { ref, tags }: Tagged<{ ref: string }>,
  wanted: Tags,
): Change[] {
  return tagDiffChanges(what, diffTags(fromTagList(tags), wanted, owner.appliedTagKeys), {
    tag: (aws, list) => api.addTags(aws, ref, list),
    untag: (aws, keys) => api.removeTags(aws, ref, keys),
  });
}

/** The journal's key for the create of a load balancer. */
export const balancerKey = (name: string): string => `balancer ${nameKey(name)}`;

export interface ClusterBalancer extends Tagged<Balancer> {
  /** False for the user's own. */
  managed: boolean;
}

/** The listeners, health checks and attributes of a load balancer, which differ by its type. */
export interface BalancerParts {
  resources: Resource[];
  status(report: Report): LoadBalancerStatus;
}
