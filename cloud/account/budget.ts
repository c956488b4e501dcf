import { CallAbandoned } from './errors.ts';

/** One of AWS's token buckets. Calls that name the same quota share it. */
export interface Quota {
  name: string;
  size: number;
  perSecond: number;
}

export interface Turn {
  background?: boolean;
  signal?: AbortSignal;
}

const slowestShare = 1 / 16;
const recoveryMs = 30_000;
// Calls reach AWS with jitter, so refilling exactly as fast as AWS does would be throttled now and then.
const headroom = 0.97;

/** Paces calls to stay within a quota, and slows down when AWS throttles, since other tools share it. */
export class Budget {
  readonly #quota: Quota;
  readonly #foreground = new Set<() => void>();
  readonly #background = new Set<() => void>();
  #tokens: number;
  #share = 1;
  #refilledAt = Date.now();
  #throttledAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(quota: Quota) {
    this.#quota = quota;
    this.#tokens = quota.size;
  }

  /** How long a foreground call made now would wait. */
  get delayMs(): number {
    this.#refill();
    return Math.max(0, this.#foreground.size + 1 - this.#tokens) / this.#perMs;
  }

  take({ background, signal }: Turn = {}): Promise<void> {
    const line = background ? this.#background : this.#foreground;
    return new Promise((resolve, reject) => {
      const abandon = (): void => {
        line.delete(admit);
        reject(new CallAbandoned());
      };
      const admit = (): void => {
        line.delete(admit);
        signal?.removeEventListener('abort', abandon);
        resolve();
      };
      if (signal?.aborted) return abandon();
      signal?.addEventListener('abort', abandon, { once: true });
      line.add(admit);
      this.#admit();
    });
  }

  throttled(): void {
    this.#refill();
    this.#tokens = 0;
    // Calls that are throttled together halve the rate only once.
    if (Date.now() - this.#throttledAt < 1000) return;
    this.#throttledAt = Date.now();
    this.#share = Math.max(slowestShare, this.#share / 2);
  }

  get #perMs(): number {
    return (this.#quota.perSecond * headroom * this.#share) / 1000;
  }

  #refill(): void {
    const elapsed = Math.max(0, Date.now() - this.#refilledAt);
    this.#refilledAt = Date.now();
    this.#tokens = Math.min(this.#quota.size, this.#tokens + elapsed * this.#perMs);
    this.#share = Math.min(1, this.#share + elapsed / recoveryMs);
  }

  #admit(): void {
    this.#refill();
    for (const line of [this.#foreground, this.#background]) {
      for (const admit of line) {
        if (this.#tokens < 1) return this.#admitLater();
        this.#tokens -= 1;
        admit();
      }
    }
  }

  #admitLater(): void {
    if (this.#timer) return;
    this.#timer = setTimeout(
      () => {
        this.#timer = undefined;
        this.#admit();
      },
      Math.ceil((1 - this.#tokens) / this.#perMs),
    );
  }
}
