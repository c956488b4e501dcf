import { chunks } from '../lists.ts';
import { isAwsError } from './errors.ts';

interface BatchOptions<Value> {
  maxKeys: number;
  isWrite?: boolean;
  /** How long to gather keys after a call has ended, before the next one. */
  gapMs(): number;
  run(keys: string[]): Promise<(key: string) => Value>;
}

interface Waiter<Value> {
  resolve(value: Value): void;
  reject(error: unknown): void;
}

const gatherMs = 10;
/** Ten splits find one key among a thousand. */
const maxSplitsPerMinute = 16;

/** Merges requests for single keys into calls for many. A lone request is sent at once; a burst is collected first. */
export class Batcher<Value> {
  readonly #options: BatchOptions<Value>;
  #waiting = new Map<string, Waiter<Value>[]>();
  #busy = false;
  #endedAt = 0;
  /** When a write was split since the last call that succeeded. */
  #splitTimes: number[] = [];

  constructor(options: BatchOptions<Value>) {
    this.#options = options;
  }

  /** The answer comes from a call that starts after this request. */
  request(key: string): Promise<Value> {
    // Nothing can be merged, so nothing should queue behind another key's call.
    if (this.#options.maxKeys === 1) return this.#options.run([key]).then((valueOf) => valueOf(key));
    return new Promise((resolve, reject) => {
      const waiters = this.#waiting.get(key) ?? [];
      waiters.push({ resolve, reject });
      this.#waiting.set(key, waiters);
      this.#schedule();
    });
  }

  #schedule(): void {
    if (this.#busy || this.#waiting.size === 0) return;
    this.#busy = true;
    const gapMs = this.#options.gapMs();
    // In a burst, the first request waits briefly for others whose polls are due at the same moment.
    const delay = Math.max(gatherMs, gapMs / 4, this.#endedAt + gapMs - Date.now());
    setTimeout(() => void this.#flush(), delay);
  }

  async #flush(): Promise<void> {
    const waiting = this.#waiting;
    this.#waiting = new Map();
    await Promise.all(chunks([...waiting.keys()], this.#options.maxKeys).map((keys) => this.#run(keys, waiting)));
    this.#endedAt = Date.now();
    this.#busy = false;
    this.#schedule();
  }

  async #run(keys: string[], waiting: Map<string, Waiter<Value>[]>): Promise<void> {
    try {
      const valueOf = await this.#options.run(keys);
      this.#splitTimes = [];
      for (const key of keys) waiting.get(key)?.forEach((waiter) => waiter.resolve(valueOf(key)));
    } catch (error) {
      if (keys.length === 1 || !this.#maySplit(error)) {
        for (const key of keys) waiting.get(key)?.forEach((waiter) => waiter.reject(error));
        return;
      }
      const halves = chunks(keys, Math.ceil(keys.length / 2));
      if (!this.#options.isWrite) return void (await Promise.all(halves.map((half) => this.#run(half, waiting))));
      // One half after the other, so that the splits reach single keys. In random order, so that retries reach others.
      for (const half of Math.random() < 0.5 ? halves : halves.reverse()) await this.#run(half, waiting);
    }
  }

  /**
   * Whether to halve a failed call to find the keys that AWS objects to. Throttling and outages are about no key.
   * IAM may deny a write for one key or for all, with the same error, so its splits are limited while none succeeds.
   */
  #maySplit(error: unknown): boolean {
    const isAboutKey = isAwsError(error, 'invalid', 'not-found', 'busy');
    if (!this.#options.isWrite) return isAboutKey;
    if (!isAboutKey && !isAwsError(error, 'denied')) return false;
    this.#splitTimes = this.#splitTimes.filter((time) => Date.now() - time < 60_000);
    if (this.#splitTimes.length >= maxSplitsPerMinute) return false;
    this.#splitTimes.push(Date.now());
    return true;
  }
}
