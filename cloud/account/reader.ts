export interface Subscription {
  readonly readers: Set<Reader>;
  release(reader: Reader): void;
  /** Makes the next read go to AWS. */
  forget(): void;
  /** Whether AWS has since given another answer than this one. */
  differsFrom(value: unknown): boolean;
}

export type UsedAnswers = Map<Subscription, unknown>;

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
  /** What each step of the running pass last observed. */
  readonly #used = new Map<object, UsedAnswers>();

  constructor(wake: () => void) {
    this.wake = wake;
  }

  get trustedSince(): number {
    return this.#trustedSince;
  }

  /** From now on, answers that were fetched earlier do not count for this object. */
  invalidateCache(): void {
    this.#trustedSince = tick();
  }

  subscribe(subscription: Subscription): void {
    subscription.readers.add(this);
    this.#current.add(subscription);
  }

  startObserving(step: object): UsedAnswers {
    const used: UsedAnswers = new Map();
    this.#used.set(step, used);
    return used;
  }

  /** Asks for another pass if a step rests on an answer that has changed, and drops what only earlier passes read. */
  endPass(): void {
    const used = [...this.#used.values()].flatMap((answers) => [...answers]);
    this.#used.clear();
    if (used.some(([subscription, value]) => subscription.differsFrom(value))) this.wake();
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
