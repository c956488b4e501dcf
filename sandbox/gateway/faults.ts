import { selects, type Call, type CallFilter } from './calls.ts';

export interface FaultRule extends CallFilter {
  /** Starts at this matching call, counted from 1. */
  nth?: number;
  /** How many calls it hits. Once if `nth` is given; otherwise each kind of fault has its own default. */
  times?: number;
}

/** Ends a call by closing its connection without a reply. */
export class Dropped extends Error {}

/** Runs in place of a call. `proceed` lets the call take effect; throwing replaces the reply. */
export type Effect = (call: Call, proceed: () => Promise<void>, fault: Fault) => Promise<void> | void;

export class Fault {
  hits = 0;
  readonly effect: Effect;
  readonly #rule: FaultRule;
  readonly #removal = new AbortController();
  #seen = 0;

  constructor(rule: FaultRule, effect: Effect) {
    this.#rule = rule;
    this.effect = effect;
  }

  get removed(): AbortSignal {
    return this.#removal.signal;
  }

  /** True for a fault that is planned for a set number of calls, until it has met the first. */
  get isOutstanding(): boolean {
    return this.hits === 0 && Number.isFinite(this.#rule.times);
  }

  toString(): string {
    return JSON.stringify(this.#rule);
  }

  /** Stops the fault, and drops the calls that it holds. */
  remove(): void {
    this.#removal.abort();
  }

  /** Whether to inject it into this call, which then counts as a hit. */
  appliesTo(call: Call): boolean {
    const { nth = 1, times = Infinity } = this.#rule;
    if (this.removed.aborted || this.hits >= times || !selects(this.#rule, call) || ++this.#seen < nth) return false;
    this.hits++;
    return true;
  }
}
