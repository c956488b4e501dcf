import { jsonNote } from '../../cloud/notes.ts';
import type { Hook } from '../../cloud/scaling/hooks.ts';
import { heartbeat, heartbeatTimeoutSeconds, release } from '../../cloud/scaling/own-hooks.ts';
import type { PoolPass } from './pool-pass.ts';

/** Times are in seconds since the epoch, to keep the note short. */
interface Entry {
  since: number;
  beat?: number;
  /** What the instance waited for is over. */
  finished?: true;
  released?: true;
}

const heartbeatPeriodMs = (heartbeatTimeoutSeconds * 1000) / 3;
const afterReleaseMs = 300;

/** The instances that wait for one thing, and since when. It lives in the journal, so a restart resets no timeout. */
export class Holds {
  readonly #pool: PoolPass;
  readonly #hook: Hook;
  readonly #entries: Record<string, Entry>;

  /** Instances other than `ids` are forgotten. */
  constructor(pool: PoolPass, hook: Hook, ids: string[]) {
    const noted = jsonNote<Record<string, Entry>>(pool.scope.notes, `held/${hook.LifecycleHookName}`) ?? {};
    this.#pool = pool;
    this.#hook = hook;
    this.#entries = Object.fromEntries(ids.map((id) => [id, noted[id] ?? { since: Math.ceil(Date.now() / 1000) }]));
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

  /** Keeps the hook's timeout from running out. The first beat is sent at once: the hold may be older than we know. */
  async keep(id: string): Promise<void> {
    const { pass, aws, scope } = this.#pool;
    const { beat = 0, released } = this.#entries[id] ?? {};
    if (released) return;
    const due = Date.now() >= beat * 1000 + heartbeatPeriodMs;
    if (due) {
      await heartbeat(aws, { group: scope.name, hook: this.#hook, instanceId: id });
      this.#edit(id, { beat: Math.floor(Date.now() / 1000) });
    }
    pass.runAgainAt((due ? Date.now() : beat * 1000) + heartbeatPeriodMs);
  }

  /** Ends our hold. Someone else's hook may go on holding the instance. */
  async release(id: string, result: 'CONTINUE' | 'ABANDON'): Promise<void> {
    const { pass, aws, scope } = this.#pool;
    if (this.#entries[id]?.released) return;
    await release(aws, { group: scope.name, hook: this.#hook, instanceId: id }, result);
    this.#edit(id, { finished: true, released: true });
    pass.runAgainAt(Date.now() + afterReleaseMs);
  }

  #edit(id: string, fields: Partial<Entry>): void {
    const entry = this.#entries[id];
    if (entry) Object.assign(entry, fields);
    this.#store();
  }

  #store(): void {
    const text = Object.keys(this.#entries).length > 0 ? JSON.stringify(this.#entries) : undefined;
    this.#pool.pass.claim.set(`held/${this.#hook.LifecycleHookName}`, text);
  }
}
