// The text of the journal annotation. What its entries mean is declared beside the code that uses them.
import { type Fields, isFields, parseFields } from './json.ts';

export const journalVersion = 2;

export interface StoredJournal {
  version: number;
  /** Rises with every change, so that an older copy can be told from the current one. */
  revision: number;
  /** The object that it was last saved on. A restore or a move gives the object another uid. */
  uid?: string;
  /** That object's namespace, kind and name. If they differ now, the annotation was copied from another object. */
  address?: string;
  entries: Record<string, string>;
}

const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Undefined where there is none, or the text is damaged. Version 1 was the bare entries, all of which are text. */
export function parseJournal(annotation: string | undefined): StoredJournal | undefined {
  const parsed = parseFields(annotation);
  if (!parsed) return undefined;
  const stored: Fields = typeof parsed.version === 'number' ? parsed : { version: 1, entries: parsed };
  const entries = Object.entries(isFields(stored.entries) ? stored.entries : {});
  return {
    version: Number(stored.version),
    revision: Number.isSafeInteger(stored.revision) ? Number(stored.revision) : 0,
    uid: textOf(stored.uid),
    address: textOf(stored.address),
    entries: Object.fromEntries(entries.filter((pair): pair is [string, string] => typeof pair[1] === 'string')),
  };
}
