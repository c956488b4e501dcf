import type { Aws } from '../account/aws.ts';
import type { Note } from '../journal/entry.ts';

/** One write to AWS. The summary names it in plans, events and conditions, and tells it from the step's others. */
export interface Change {
  kind: 'create' | 'update' | 'delete';
  /** Imperative and specific, such as "create subnet 10.0.0.0/20 in us-east-1a". */
  summary: string;
  /** `token` is the same each time that one create is tried, across restarts too. */
  apply(aws: Aws, token: string): Promise<unknown>;
  once?: Once;
  /** The creates that this change takes back. By default a teardown's deletion takes back all of its resource's. */
  undoes?: Undone;
  /** Journal entries to keep once AWS has accepted the change: the only record of a setting that cannot be read back. */
  notes?: Note[];
  /** Names what is in the way, or gives an empty string, when AWS keeps refusing the change without saying. */
  holders?(aws: Aws): Promise<string>;
}

/** With `anywhere`, the create may be another resource's, so its key must be unique in the graph. */
export type Undone = 'all' | 'none' | { key: string; anywhere?: boolean };

export interface Once<Reply = unknown> {
  /** Tells this create from the resource's others. Short and stable: it is stored on the object. */
  key: string;
  /** Whether AWS refuses or ignores a second call, because of the token or a unique name. */
  repeatable: boolean;
  /** For what only a search can find. While AWS has given an id and does not show it, nothing is created again. */
  idIn?(reply: Reply): string | undefined;
}

/** The verdict of a diff. An empty plan means that all is as wanted. */
export interface Plan<Output = undefined> {
  /** What dependants need. Give it as soon as it is settled, so that they need not wait for the rest. */
  output?: Output;
  /** Applied side by side; then the resource is observed and diffed again. List a create for as long as it is unseen. */
  changes?: Change[];
  /** For the journal. They are stored before any change is applied. */
  notes?: Note[];
  /** These changes, or those that follow from them, replace a pool's nodes. Only `capstan plan` reads it. */
  rolls?: boolean;
  /** The one thing that this resource creates is in view, even if blocked, being removed or left: no other can turn up. */
  found?: boolean;
  /** What the next look would bring once the changes are applied. A dry run goes on with it. */
  preview?: { output?: unknown; changes?: Change[] };
  /** AWS is busy. The step is polled, starting at `everyMs` and slowing down as the wait grows. */
  waiting?: { why: string; reason?: string; everyMs?: number };
  /** Someone has to act. The step runs again when the object or what it read changes. */
  blocked?: { why: string; reason?: string; severity?: 'Info' | 'Error' };
}

export interface ConditionSpec {
  type: string;
  failedReason: string;
  /** Defaults to `Provisioning`. */
  waitingReason?: string;
  /** Left out of `Ready`, for a feature that the object can do without. */
  optional?: boolean;
}

export type Needs = Record<string, Resource>;
export type Inputs<N extends Needs> = { [Name in keyof N]: N[Name] extends Resource<infer Output> ? Output : never };

export interface ResourceDefinition<Observed, N extends Needs, Output> {
  /** Unique in its graph, short and stable: the journal's keys start with it. */
  id: string;
  condition: ConditionSpec;
  /** Their outputs are the diff's inputs. They are made before this resource, and removed after it. */
  needs?: N;
  /**
   * AWS can show a new resource and then hide it again, so a teardown waits for every recent create that no deletion
   * has undone. Set this where something else would notice, as a VPC does that cannot go while it holds a subnet.
   */
  cannotBeMissed?: boolean;
  /** Reads only, through `aws.read`. A teardown gives it no inputs, since the graph may be half made or half deleted. */
  observe(aws: Aws, inputs: Partial<Inputs<N>>): Promise<Observed>;
  /** Pure. Absent for something that is only ever cleaned up. */
  diff?(observed: Observed, inputs: Inputs<N>): Plan<Output>;
  /** Pure; an empty plan means gone. Absent where nothing needs removing. */
  remove?(observed: Observed): Plan;
}

export type Resource<Output = unknown> = ResourceDefinition<unknown, Needs, Output>;

export function resource<Observed, Output = undefined, N extends Needs = Record<never, never>>(
  definition: ResourceDefinition<Observed, N, Output>,
): Resource<Output> {
  return definition;
}

/** Takes the place of a resource that the spec does not call for: no calls, no condition, no output. */
export function absent(id: string, condition: ConditionSpec): Resource<undefined> {
  return { id, condition, observe: () => Promise.resolve() };
}

/** For what has left the spec and goes only with its owner. */
export function removalOnly<Output>(resource: Resource<Output>): Resource<Output> {
  return { ...resource, diff: undefined };
}

/**
 * A create is noted in the journal before it is sent, so that neither a crash nor a lost reply repeats it blindly.
 * It must be the last call in `apply`: an error that AWS answers with is taken to mean that nothing was made.
 */
export function create<Reply>(
  what: string,
  once: Once<Reply>,
  apply: (aws: Aws, token: string) => Promise<Reply>,
): Change {
  return { kind: 'create', summary: `create ${what}`, once, apply };
}

/** A write that is harmless to repeat. */
export function update(summary: string, apply: (aws: Aws) => Promise<unknown>): Change {
  return { kind: 'update', summary, apply };
}

export function destroy(what: string, apply: (aws: Aws) => Promise<unknown>): Change {
  return { kind: 'delete', summary: `delete ${what}`, apply };
}

/** A failure that the user can cure, thrown from `observe`, `diff` or `apply`. It is retried with backoff. */
export class Problem extends Error {
  readonly reason: string | undefined;

  constructor(message: string, reason?: string) {
    super(message);
    this.reason = reason;
  }

  static rethrow(this: void, error: Error): never {
    throw new Problem(error.message);
  }
}

/** A refusal after which the next pass takes another way. That pass follows at once, and the backoff is left as it is. */
export class Detour extends Problem {}
