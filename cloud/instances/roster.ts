import type { Batchmate } from './notes.ts';

/** What the records of a shared launch's machines say about it. */
export interface Roster {
  /**
   * - `taken`: AWS has taken the call, so a replay starts nothing.
   * - `broken`: a seat is not held, so the call started nothing and never may.
   * - `gathering`: every seat is held, but some data may be missing.
   * - `ready`: each instance would find its data, or a machine that terminates it.
   */
  state: 'taken' | 'broken' | 'gathering' | 'ready';
  /** Until this time some call, first or replayed, may have started instances that AWS does not show. */
  openUntil: number;
}

export function rosterOf(batch: string, size: number, machines: Batchmate[]): Roster {
  const answered = machines.filter(({ notes }) => notes.get('batch') === batch);
  const holders = machines.filter(({ notes }) => notes.get('seat')?.batch === batch && notes.get('call'));
  const openUntil = Math.max(0, ...[...answered, ...holders].map(({ notes }) => notes.get('unseenUntil') ?? 0));
  if (answered.length > 0) return { state: 'taken', openUntil };
  if (new Set(holders.map(({ notes }) => notes.get('seat')?.index)).size < size) return { state: 'broken', openUntil };
  const isReady = holders.every(({ notes, deleting }) => deleting || notes.get('data')?.complete);
  return { state: isReady ? 'ready' : 'gathering', openUntil };
}
