export interface Subscription {
  readonly readers: Set<Reader>;
  release(reader: Reader): void;
  /** Makes the next read go to AWS. */
  forget(): void;
}

let clock = 0;

/** Orders reads and writes within the process, without ties and whatever the wall clock does. */
export function tick(): number {
  return ++clock;
}

/** One Kubernetes object's interest in AWS: what its latest pass read, and how to wake it when that changes. */
export class Reader {
  readonly wake: () => void;
  #trustedSince = 0;
  #current = new Set<Subscription>();
  #previous = new Set<Subscription>();

  constructor(wake: () => void) {
    this.wake = wake;
  }

  get trustedSince(): number {
    return this.#trustedSince;
  }

  /** From now on, answers that were fetched earlier do not count for this object. */
  distrustMemory(): void {
    this.#trustedSince = tick();
  }

  subscribe(subscription: Subscription): void {
    subscription.readers.add(this);
    this.#current.add(subscription);
  }

  /** Drops what earlier passes read and this one did not. */
  endPass(): void {
    for (const subscription of this.#previous) if (!this.#current.has(subscription)) subscription.release(this);
    this.#previous = this.#current;
    this.#current = new Set();
  }

  close(): void {
    for (const subscription of [...this.#previous, ...this.#current]) subscription.release(this);
    this.#previous.clear();
    this.#current.clear();
  }
}
