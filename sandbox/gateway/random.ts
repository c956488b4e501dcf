// The source of the ids that models make up. Under `repeatableIds`, the same writes give the same ids in every run.
import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash, randomBytes } from 'node:crypto';

const current = new AsyncLocalStorage<IdSequence>();

/** One region's repeatable ids. Each purpose counts for itself, so a model that gains an id shifts no other. */
export class IdSequence {
  readonly #seed: string;
  readonly #counts = new Map<string, number>();

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** Makes this the source for everything that `work` leads to. */
  during<T>(work: () => T): T {
    return current.run(this, work);
  }

  next(purpose: string): string {
    const count = (this.#counts.get(purpose) ?? 0) + 1;
    this.#counts.set(purpose, count);
    return createHash('sha256').update(`${this.#seed} ${purpose} ${count}`).digest('hex');
  }
}

/** Undefined unless ids are repeatable. */
export function nextSeed(purpose: string): string | undefined {
  return current.getStore()?.next(purpose);
}

export function randomHex(purpose: string, length: number): string {
  return (nextSeed(purpose) ?? randomBytes(32).toString('hex')).slice(0, length);
}

export function randomUuid(purpose: string): string {
  return randomHex(purpose, 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
