// The forms in which resources keep values in an object's journal.
import type { Journal } from './engine/journal.ts';

/** A note that holds JSON. */
export function jsonNote<T>(notes: Pick<Journal, 'get'>, key: string): T | undefined {
  const text = notes.get(key);
  return text === undefined ? undefined : (JSON.parse(text) as T);
}

/** The JSON for a note that lists names, or undefined to drop it. */
export function listNote(names: string[]): string | undefined {
  return names.length > 0 ? JSON.stringify([...new Set(names)].sort()) : undefined;
}

/** A note that holds words with spaces between them. */
export function wordsNote(notes: Pick<Journal, 'get'>, key: string): string[] {
  return notes.get(key)?.split(' ') ?? [];
}
