export interface Subscription {
  readonly readers: Set<Reader>;
  release(reader: Reader): void;
  /** Makes the next read go to AWS. */
  forget(): void;
  /** Whether AWS has since given another answer than this one. */
  differsFrom(value: unknown): boolean;
}

export type UsedAnswers = Map<Subscription, unknown>;

const slowestRewakeMs = 300_000;
let clock = 0;

/** A logical clock that orders reads and writes within the process. Unlike time, it never ties or goes back. */
export function tick(): number {
  return ++clock;
}

/** One Kubernetes object's subscriptions: what its latest pass read from AWS, and how to wake it on a change. */
export class Reader {
  readonly wake: () => void;
  #trustedSince = 0;
  #current = new Set<Subscription>();
  #previous = new Set<Subscription>();
  /** What each step of the running pass last observed. */
  readonly #used = new Map<object, UsedAnswers>();
  #stalePasses = 0;
  #rewake: NodeJS.Timeout | undefined;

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

  /** Queues another pass if a step used an answer that has since changed, and unsubscribes from what was not read. */
  endPass(): void {
    const used = [...this.#used.values()].flatMap((answers) => [...answers]);
    this.#used.clear();
    clearTimeout(this.#rewake);
    this.#stalePasses = used.some(([subscription, value]) => subscription.differsFrom(value))
      ? this.#stalePasses + 1
      : 0;
    // The delay keeps an answer that differs on every call from causing passes without end.
    const delayMs = Math.min(slowestRewakeMs, 25 * 2 ** this.#stalePasses);
    if (this.#stalePasses > 0) this.#rewake = setTimeout(this.wake, delayMs).unref();
    for (const subscription of this.#previous) if (!this.#current.has(subscription)) subscription.release(this);
    this.#previous = this.#current;
    this.#current = new Set();
  }

  close(): void {
    clearTimeout(this.#rewake);
    for (const subscription of [...this.#previous, ...this.#current]) subscription.release(this);
    this.#previous.clear();
    this.#current.clear();
  }
}
