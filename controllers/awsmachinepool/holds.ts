import * as z from 'zod/mini';
import type { Member } from '../../cloud/scaling/groups.ts';
import { json } from '../../cloud/journal/codecs.ts';
import { entryFamily } from '../../cloud/journal/entry.ts';
import type { Hook } from '../../cloud/scaling/hooks.ts';
import { heartbeat, heartbeatTimeoutSeconds, lifecycleAction, release } from '../../cloud/scaling/own-hooks.ts';
import { Memory } from '../framework/memory.ts';
import type { PoolPass } from './pool-pass.ts';

/** One instance's wait. Times are in seconds since the epoch, to keep the journal entry short. */
interface Hold {
  since: number;
  beat?: number;
  /** What the instance waited for is over. */
  finished?: true;
  released?: true;
}

type HoldsById = Record<string, Hold>;

const storedHold = z.object({
  since: z.number(),
  beat: z.optional(z.number()),
  finished: z.optional(z.literal(true)),
  released: z.optional(z.literal(true)),
});
/** For each lifecycle hook, the instances that have waited longest. */
const holdEntries = entryFamily('held/*', json<HoldsById>(z.record(z.string(), storedHold)));
/** Keeps the journal small. The timeouts of the other instances start again after a restart, so none ends early. */
const maxStoredHolds = 25;
/** The full list for each pool and lifecycle hook. It is lost on a restart. */
const cachedHolds = new WeakMap<Memory, Map<string | undefined, HoldsById>>();

const heartbeatPeriodMs = (heartbeatTimeoutSeconds * 1000) / 3;
const afterReleaseMs = 300;

/**
 * Tracks the instances that wait at one lifecycle hook, and since when. The oldest are stored in the journal, so that
 * repeated restarts cannot postpone every timeout.
 */
export class Holds {
  readonly #pool: PoolPass;
  readonly #hook: Hook;
  readonly #storedIds: string[];
  readonly #entries: HoldsById;

  /** Instances other than `members` are forgotten. */
  constructor(pool: PoolPass, hook: Hook, members: Pick<Member, 'id'>[]) {
    const ids = members.map(({ id }) => id);
    const { memory, journal } = pool.pass;
    const byHook = cachedHolds.get(memory) ?? new Map<string | undefined, HoldsById>();
    const known = { ...journal.get(holdEntries(hook.LifecycleHookName ?? '')), ...byHook.get(hook.LifecycleHookName) };
    this.#pool = pool;
    this.#hook = hook;
    this.#entries = Object.fromEntries(ids.map((id) => [id, known[id] ?? { since: Math.ceil(Date.now() / 1000) }]));
    cachedHolds.set(memory, byHook.set(hook.LifecycleHookName, this.#entries));
    this.#storedIds = ids
      .toSorted((a, b) => (this.#entries[a]?.since ?? 0) - (this.#entries[b]?.since ?? 0))
      .slice(0, maxStoredHolds);
    this.#store();
  }

  waitedMs(id: string): number {
    return Math.max(0, Date.now() - (this.#entries[id]?.since ?? Infinity) * 1000);
  }

  isFinished(id: string): boolean {
    return this.#entries[id]?.finished ?? false;
  }

  finish(id: string): void {
    this.#edit(id, { finished: true });
  }

  /** Sends heartbeats so that the hook does not time out. The first goes at once: the wait may have begun earlier. */
  async keep(id: string): Promise<void> {
    const { pass, aws, scope } = this.#pool;
    const { beat = 0, released } = this.#entries[id] ?? {};
    if (released) return;
    const due = Date.now() >= beat * 1000 + heartbeatPeriodMs;
    if (due) {
      await heartbeat(aws, lifecycleAction(scope.name, this.#hook, id));
      this.#edit(id, { beat: Math.floor(Date.now() / 1000) });
    }
    pass.runAgainAt((due ? Date.now() : beat * 1000) + heartbeatPeriodMs);
  }

  /** Completes our lifecycle action. Someone else's hook may still hold the instance. */
  async release(id: string, result: 'CONTINUE' | 'ABANDON'): Promise<void> {
    const { pass, aws, scope } = this.#pool;
    if (this.#entries[id]?.released) return;
    await release(aws, lifecycleAction(scope.name, this.#hook, id), result);
    this.#edit(id, { finished: true, released: true });
    pass.runAgainAt(Date.now() + afterReleaseMs);
  }

  #edit(id: string, fields: Partial<Hold>): void {
    const hold = this.#entries[id];
    if (hold) Object.assign(hold, fields);
    if (this.#storedIds.includes(id)) this.#store();
  }

  #store(): void {
    const oldest = Object.entries(this.#entries).filter(([id]) => this.#storedIds.includes(id));
    const stored = oldest.length > 0 ? Object.fromEntries(oldest) : undefined;
    this.#pool.pass.journal.set(holdEntries(this.#hook.LifecycleHookName ?? ''), stored);
  }
}
