import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';

/** Node fires a longer timer at once. */
export const maxTimerMs = 2 ** 31 - 1;

/** Waits, and returns early without an error when the signal aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => undefined);
}

/** Doubles with each failure up to `maxMs`. Up to a quarter is taken off at random, so that callers drift apart. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs) * (1 - Math.random() / 4);
}

/** Waits for the work, but no longer than `ms`. Returns whether it finished. */
export async function finishesWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  const timer = new AbortController();
  try {
    return await Promise.race([work.then(() => true), sleep(ms, timer.signal).then(() => false)]);
  } finally {
    timer.abort();
  }
}

/** Seconds since a reading of `performance.now()`. */
export function secondsSince(start: number): number {
  return (performance.now() - start) / 1000;
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
