// The text of the journal annotation. What its entries mean is declared beside the code that uses them.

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

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Undefined where there is none, or the text is damaged. Version 1 was the bare entries, all of which are text. */
export function parseJournal(annotation: string | undefined): StoredJournal | undefined {
  let parsed: unknown;
  try {
    parsed = JSON.parse(annotation ?? 'null');
  } catch {
    return undefined;
  }
  if (!isObject(parsed)) return undefined;
  const stored = typeof parsed.version === 'number' ? parsed : { version: 1, entries: parsed };
  const entries = Object.entries(isObject(stored.entries) ? stored.entries : {});
  return {
    version: Number(stored.version),
    revision: 'revision' in stored && Number.isSafeInteger(stored.revision) ? Number(stored.revision) : 0,
    uid: 'uid' in stored ? textOf(stored.uid) : undefined,
    address: 'address' in stored ? textOf(stored.address) : undefined,
    entries: Object.fromEntries(entries.filter((pair): pair is [string, string] => typeof pair[1] === 'string')),
  };
}
