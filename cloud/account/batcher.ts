import { isAwsError } from './errors.ts';

export interface BatchOptions<Value> {
  maxKeys: number;
  /** How long to gather keys after a call has ended, before the next one. */
  gapMs(): number;
  run(keys: string[]): Promise<(key: string) => Value>;
}

interface Waiter<Value> {
  resolve(value: Value): void;
  reject(error: unknown): void;
}

const gatherMs = 10;

/** Merges requests for single keys into calls for many. A lone request leaves at once; a crowd is gathered. */
export class Batcher<Value> {
  readonly #options: BatchOptions<Value>;
  #waiting = new Map<string, Waiter<Value>[]>();
  #busy = false;
  #endedAt = 0;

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
    // In a crowd, the first to ask waits a little for those whose polls fall on the same tick.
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
      for (const key of keys) waiting.get(key)?.forEach((waiter) => waiter.resolve(valueOf(key)));
    } catch (error) {
      // Halving finds the one bad key in few calls. Throttling and outages are about no key, so they never fan out.
      if (keys.length > 1 && isAwsError(error, 'invalid', 'not-found', 'busy')) {
        await Promise.all(chunks(keys, Math.ceil(keys.length / 2)).map((half) => this.#run(half, waiting)));
      } else {
        for (const key of keys) waiting.get(key)?.forEach((waiter) => waiter.reject(error));
      }
    }
  }
}

export function chunks<T>(items: T[], size: number): T[][] {
  const result: T[][] = [];
  for (let start = 0; start < items.length; start += size) result.push(items.slice(start, start + size));
  return result;
}
