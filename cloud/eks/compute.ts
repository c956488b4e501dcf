// The life cycle that managed node groups and Fargate profiles share.
import type { Aws } from '../account/aws.ts';
import type { Declaration } from '../declarations/declaration.ts';
import { digest } from '../digests.ts';
import { createIdempotent, destroy } from '../engine/change.ts';
import { type Inputs, type Needs, type Plan, type Resource, resource } from '../engine/resource.ts';
import { text } from '../journal/codecs.ts';
import { entry, note } from '../journal/entry.ts';
import type { Journal } from '../journal/journal.ts';
import { adoptionAdvice, bindingTag, type Owner, owns } from '../ownership/owner.ts';
import { cloudProviderTag, type Tags } from '../tags.ts';
import { describeIssues, eksPollMs, eksTagChanges, type Issue } from './service.ts';

export interface ComputeScope {
  /** The cluster's name in EKS. */
  clusterName: string;
  name: string;
  /** Its `clusterName` goes into the `kubernetes.io/cluster/` tag. */
  owner: Owner;
  /** CAPA managed the object before, so what carries its tag under this name is ours. */
  adopts: boolean;
  journal: Journal;
}

export type ComputeName = Pick<ComputeScope, 'clusterName' | 'name'>;

export interface Compute {
  status?: string;
  tags?: Tags;
  health?: { issues?: Issue[] };
}

export interface ComputeKind<Item extends Compute, Request> {
  noun: string;
  /** The field of the spec that names it. */
  nameField: string;
  declaration: Declaration;
  /** One page, and the token for the next. */
  listNames(
    aws: Aws,
    request: { clusterName: string; nextToken?: string },
  ): Promise<[string[] | undefined, string | undefined]>;
  read(aws: Aws, scope: ComputeName): Promise<Item | undefined>;
  arnOf(item: Item): string | undefined;
  create(aws: Aws, request: Request & { tags: Tags; clientRequestToken: string }): Promise<unknown>;
  delete(aws: Aws, scope: ComputeName): Promise<unknown>;
}

/** What it takes to make one. Leave it out for one that is running, so that trouble with the role holds nothing up. */
interface Creation<N extends Needs, Request> {
  needs: N;
  /** Absent at a teardown, where only the order matters. */
  request?(aws: Aws, inputs: Inputs<N>): Promise<Request>;
}

/** The end of the ARN that was last seen. It tells a create from the one for a predecessor of the same name. */
const seenEntry = entry('eks-id', text);
/** The digest of the request, until it has led to something that runs. */
const requestEntry = entry('eks-request', text);
/** Creation takes minutes, and each look is a call that cannot be merged. */
const creationPollMs = 4 * eksPollMs;
export const createFailedReason = 'CreateFailed';

function ownsCompute({ owner, adopts }: ComputeScope, { tags }: Compute): boolean {
  return owns(owner, tags, adopts, [cloudProviderTag(owner.clusterName)]);
}

/** Ours, unless its creation has failed. */
export async function findLive<Item extends Compute>(
  aws: Aws,
  kind: Pick<ComputeKind<Item, never>, 'read'>,
  scope: ComputeScope,
): Promise<Item | undefined> {
  const item = await kind.read(aws, scope);
  return item && ownsCompute(scope, item) && item.status !== 'CREATE_FAILED' ? item : undefined;
}

/** Gives its output while it is active, updating or degraded. */
export function computeResource<Item extends Compute, Request extends object, N extends Needs>(
  kind: ComputeKind<Item, Request>,
  scope: ComputeScope,
  creation?: Creation<N, Request>,
): Resource<Item> {
  const plans = new Plans(kind, scope);
  return resource({
    id: 'eks',
    declaration: kind.declaration,
    needs: creation?.needs,
    async observe(aws, inputs) {
      const item = await kind.read(aws, scope);
      const toMake = !item || item.status === 'CREATE_FAILED';
      return { item, request: toMake ? await creation?.request?.(aws, inputs as Inputs<N>) : undefined };
    },
    diff: ({ item, request }) => (item ? plans.keep(item, request) : plans.make(request)),
    remove: ({ item }) => (item ? plans.remove(item) : {}),
    exists: ({ item }) => !!item,
  });
}

class Plans<Item extends Compute, Request extends object> {
  readonly #kind: ComputeKind<Item, Request>;
  readonly #scope: ComputeScope;
  readonly #what: string;

  constructor(kind: ComputeKind<Item, Request>, scope: ComputeScope) {
    this.#kind = kind;
    this.#scope = scope;
    this.#what = `${kind.noun} ${scope.name}`;
  }

  make(request: Request | undefined): Plan<Item> {
    if (!request) return { waiting: { why: `${this.#what} no longer exists, and will be created again` } };
    const tagged = { ...request, tags: this.#tags };
    // EKS refuses a token that comes again with other content.
    const key = digest([this.#scope.journal.get(seenEntry), tagged]).slice(0, 8);
    return {
      notes: [note(requestEntry, digest(request))],
      changes: [
        createIdempotent(this.#what, key, (aws, clientRequestToken) =>
          this.#kind.create(aws, { ...tagged, clientRequestToken }),
        ),
      ],
    };
  }

  keep(item: Item, request: Request | undefined): Plan<Item> {
    if (!ownsCompute(this.#scope, item)) return this.#taken(item);
    const [what, arn] = [this.#what, this.#kind.arnOf(item)];
    const notes = [note(seenEntry, arn?.slice(-8))];
    if (item.status === 'DELETING' || item.status === 'DELETE_FAILED') return { notes, ...this.#beingDeleted(item) };
    const changes = eksTagChanges(what, arn, item.tags, this.#tags, this.#scope.owner.appliedTagKeys);
    if (item.status === 'CREATING') {
      return { notes, changes, waiting: { why: `${what} is being created`, everyMs: creationPollMs } };
    }
    if (item.status === 'CREATE_FAILED') {
      const plan = this.#failed(item, request);
      return { changes, ...plan, notes: [...notes, ...(plan.notes ?? [])] };
    }
    const why = `${what} is degraded: ${describeIssues(item.health?.issues)}`;
    return {
      notes: [...notes, note(requestEntry, undefined)],
      changes,
      output: item,
      blocked: item.status === 'DEGRADED' ? { why, reason: 'Degraded' } : undefined,
    };
  }

  remove(item: Item): Plan {
    if (!ownsCompute(this.#scope, item)) return {};
    if (item.status === 'DELETING') return this.#beingDeleted(item);
    const changes = [destroy(this.#what, [this.#scope.name], (aws) => this.#kind.delete(aws, this.#scope))];
    return { changes, ...(item.status === 'DELETE_FAILED' && this.#beingDeleted(item)) };
  }

  get #tags(): Tags {
    const { owner } = this.#scope;
    return { ...owner.additionalTags, [cloudProviderTag(owner.clusterName)]: 'owned', ...bindingTag(owner) };
  }

  /** EKS cannot update what failed to come up, so a corrected spec takes a new one. */
  #failed(item: Item, request: Request | undefined): Plan<Item> {
    if (!request) return { waiting: { why: `EKS could not create ${this.#what}` } };
    const failed = this.#scope.journal.get(requestEntry) ?? digest(request);
    if (failed !== digest(request)) return { changes: this.remove(item).changes, rolls: true };
    const why = `EKS could not create ${this.#what}; correct the spec, or delete it in EKS to have it tried again: ${describeIssues(item.health?.issues)}`;
    return { notes: [note(requestEntry, failed)], blocked: { why, reason: createFailedReason, severity: 'Error' } };
  }

  #beingDeleted({ status, health }: Item): Plan<never> {
    if (status === 'DELETING') return { waiting: { why: `${this.#what} is being deleted`, everyMs: eksPollMs } };
    const why = `EKS could not delete ${this.#what}: ${describeIssues(health?.issues)}`;
    return { waiting: { why, reason: 'DeleteFailed', everyMs: eksPollMs } };
  }

  #taken({ tags }: Item): Plan<never> {
    const why = `${this.#what} exists and is not this object's; use another spec.${this.#kind.nameField}${adoptionAdvice(tags)}`;
    return { blocked: { why, reason: 'NameTaken', severity: 'Error' } };
  }
}
