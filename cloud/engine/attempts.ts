import { createHash } from 'node:crypto';
import type { Journal } from './journal.ts';
import type { Undone } from './resource.ts';

const prefix = 'create/';
const seenMark = ' seen';
/** Takes the place of the time once what was made has been deleted. */
const undone = 'undone';

/** Whether a resource has sent this create without AWS refusing it. Its next create may drop the record. */
export function wasTried(journal: Pick<Journal, 'get'>, resourceId: string, key: string): boolean {
  return journal.get(`${prefix}${resourceId}:${key}`) !== undefined;
}

/** The same for any of a resource's creates. */
export function hasTried(journal: Pick<Journal, 'keys'>, resourceId: string): boolean {
  return journal.keys().some((key) => key.startsWith(`${prefix}${resourceId}:`));
}

/** Whether it was tried, and we have not deleted what it made. */
export function isOutstanding(journal: Pick<Journal, 'get'>, resourceId: string, key: string): boolean {
  return (journal.get(`${prefix}${resourceId}:${key}`) ?? undone) !== undone;
}

/** For the `notes` of a plan: takes on a create that another object made, so that a teardown here waits for it too. */
export function inheritedCreate(resourceId: string, key: string, madeAt: Date): Record<string, string> {
  return { [`${prefix}${resourceId}:${key}`]: madeAt.toISOString() + seenMark };
}

/**
 * The creates that one resource has tried lately. Until the consistency window has passed, a tried create may
 * exist unseen: it must not be sent again under a new token, and a deletion must not overlook it.
 */
export class Attempts {
  readonly #journal: Journal;
  readonly #prefix: string;
  readonly #windowMs: number;

  constructor(journal: Journal, resourceId: string, windowMs: number) {
    this.#journal = journal;
    this.#prefix = `${prefix}${resourceId}:`;
    this.#windowMs = windowMs;
  }

  /** How much longer the attempt could still come into view; 0 without a recent one. */
  remainingMs(key: string): number {
    return this.#remainingMs(this.#prefix + key);
  }

  /** Notes a new attempt unless a recent one stands, and says whether it did. */
  begin(key: string): boolean {
    const isNew = this.remainingMs(key) === 0;
    for (const old of this.all()) if (this.remainingMs(old) === 0) this.withdraw(old);
    this.#journal.set(this.#prefix + key, isNew ? new Date().toISOString() : this.#startedAt(key));
    return isNew;
  }

  /** Counts the window from now, since a create may have waited long for its turn. This changes the token. */
  restart(key: string): void {
    this.#journal.set(this.#prefix + key, new Date().toISOString());
  }

  token(ownerId: string, key: string): string {
    return createHash('sha256')
      .update(`${ownerId} ${this.#prefix}${key} ${this.#startedAt(key)}`)
      .digest('hex');
  }

  /** AWS refused the create, so nothing can turn up. */
  withdraw(key: string): void {
    this.#journal.set(this.#prefix + key, undefined);
  }

  /** With `recentOnly`, records that no teardown would wait for are not worth a write to the object. */
  undo(what: Undone, recentOnly: boolean): void {
    if (what === 'none') return;
    const entries = this.#journal.keys().filter((entry) => {
      if (what === 'all') return entry.startsWith(this.#prefix);
      return what.anywhere
        ? entry.startsWith(prefix) && entry.endsWith(`:${what.key}`)
        : entry === this.#prefix + what.key;
    });
    for (const entry of entries) if (!recentOnly || this.#remainingMs(entry) > 0) this.#journal.set(entry, undone);
  }

  markSeen(key: string): void {
    this.#journal.set(this.#prefix + key, `${this.#startedAt(key)}${seenMark}`);
  }

  unseen(): string[] {
    return this.all().filter((key) => {
      const record = this.#journal.get(this.#prefix + key);
      return record !== undone && !record?.endsWith(seenMark);
    });
  }

  all(): string[] {
    const own = this.#journal.keys().filter((key) => key.startsWith(this.#prefix));
    return own.map((key) => key.slice(this.#prefix.length));
  }

  #remainingMs(entry: string): number {
    const record = this.#journal.get(entry) ?? undone;
    return record === undone ? 0 : Math.max(0, Date.parse(record.replace(seenMark, '')) + this.#windowMs - Date.now());
  }

  #startedAt(key: string): string | undefined {
    return this.#journal.get(this.#prefix + key)?.replace(seenMark, '');
  }
}
