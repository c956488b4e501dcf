import { sha256 } from '../digests.ts';
import type { Codec } from '../journal/codecs.ts';
import { type Entry, entryFamily, type Note, note } from '../journal/entry.ts';
import type { Journal, JournalView } from '../journal/journal.ts';
import type { Undone } from './change.ts';

/** One create, from just before it is sent. */
interface Attempt {
  /** When it was sent, in ISO form. Absent once what it made has been deleted. */
  at?: string;
  /** AWS has shown the result. */
  seen?: boolean;
  /** The id in AWS's reply, until the result has been seen. */
  id?: string;
}

const attemptCodec: Codec<Attempt> = {
  encode: ({ at, seen, id }) => (at ? [at, seen ? 'seen' : id && `id=${id}`].filter(Boolean).join(' ') : 'undone'),
  decode(stored) {
    const [at = '', state] = stored.split(' ');
    if (at === 'undone') return {};
    return Number.isNaN(Date.parse(at)) ? undefined : { at, seen: state === 'seen', id: state?.split('id=')[1] };
  },
};

/** By `<resource id>:<key of the create>`. */
const attemptEntries = entryFamily('create/*', attemptCodec);
const attemptEntry = (resourceId: string, key: string): Entry<Attempt> => attemptEntries(`${resourceId}:${key}`);

/** Whether a resource has sent this create without AWS refusing it. Its next create may drop the record. */
export function wasTried(journal: JournalView, resourceId: string, key: string): boolean {
  return journal.get(attemptEntry(resourceId, key)) !== undefined;
}

/** When that create was sent, in milliseconds; 0 if we have since deleted what it made. */
export function triedAt(journal: JournalView, resourceId: string, key: string): number | undefined {
  const attempt = journal.get(attemptEntry(resourceId, key));
  return attempt && (attempt.at ? Date.parse(attempt.at) : 0);
}

/** Drops the record of a create that is known to have made nothing. */
export function withdrawnCreate(resourceId: string, key: string): Note {
  return note(attemptEntry(resourceId, key), undefined);
}

/** Like `wasTried`, for any of a resource's creates, or without a resource, for any of the object's. */
export function hasTried(journal: JournalView, resourceId?: string): boolean {
  return journal.names(attemptEntries).some((name) => !resourceId || name.startsWith(`${resourceId}:`));
}

/** Whether it was tried, and we have not deleted what it made. */
export function isOutstanding(journal: JournalView, resourceId: string, key: string): boolean {
  return journal.get(attemptEntry(resourceId, key))?.at !== undefined;
}

/** For the `notes` of a plan: takes on a create that another object made, so that a teardown here waits for it too. */
export function inheritedCreate(resourceId: string, key: string, madeAt: Date): Note {
  return note(attemptEntry(resourceId, key), { at: madeAt.toISOString(), seen: true });
}

/** Gives up on a resource that AWS created and never showed, so that another may be made or the object may go. */
export function forgetCreated(journal: Journal, id: string): void {
  const entries = journal.names(attemptEntries).map(attemptEntries);
  for (const each of entries) if (journal.get(each)?.id === id) journal.set(each, undefined);
}

/**
 * The creates that one resource has tried lately. Until the consistency window has passed, a tried create may
 * exist unseen: it must not be sent again under a new token, and a deletion must not overlook it. If AWS has replied
 * with an id, the create is not sent again however long the result stays out of view.
 */
export class Attempts {
  readonly #journal: Journal;
  readonly #resourceId: string;
  readonly #windowMs: number;

  constructor(journal: Journal, resourceId: string, windowMs: number) {
    this.#journal = journal;
    this.#resourceId = resourceId;
    this.#windowMs = windowMs;
  }

  /** How much longer the attempt could still come into view; 0 without a recent one. */
  remainingMs(key: string): number {
    return this.#remainingMs(this.#get(key));
  }

  /** The id of what AWS says it has created, while that has not been seen. */
  unseenId(key: string): string | undefined {
    return this.#get(key)?.id;
  }

  /** Notes a new attempt unless a recent one stands, and says whether it did. */
  begin(key: string): boolean {
    const isNew = this.remainingMs(key) === 0;
    for (const old of this.all()) if (this.remainingMs(old) === 0 && !this.unseenId(old)) this.withdraw(old);
    this.#set(key, { at: isNew ? new Date().toISOString() : this.#get(key)?.at });
    return isNew;
  }

  /** Counts the window from now, since a create may have waited long for its turn. This changes the token. */
  restart(key: string): void {
    this.#set(key, { at: new Date().toISOString() });
  }

  keepId(key: string, id: string | undefined): void {
    this.#set(key, { ...this.#get(key), id });
  }

  token(ownerId: string, key: string): string {
    return sha256(`${ownerId} ${attemptEntry(this.#resourceId, key).key} ${this.#get(key)?.at}`);
  }

  /** AWS refused the create, so nothing can turn up. */
  withdraw(key: string): void {
    this.#set(key, undefined);
  }

  /** With `recentOnly`, records that no teardown would wait for are not worth a write to the object. */
  undo(what: Undone, recentOnly: boolean): void {
    if (what === 'none') return;
    const names = this.#journal.names(attemptEntries).filter((name) => {
      if (what === 'all') return name.startsWith(`${this.#resourceId}:`);
      return what.anywhere ? name.endsWith(`:${what.key}`) : name === `${this.#resourceId}:${what.key}`;
    });
    for (const each of names.map(attemptEntries)) {
      const attempt = this.#journal.get(each);
      if (!recentOnly || attempt?.id || this.#remainingMs(attempt) > 0) this.#journal.set(each, {});
    }
  }

  markSeen(key: string): void {
    this.#set(key, { at: this.#get(key)?.at, seen: true });
  }

  unseen(): string[] {
    return this.all().filter((key) => this.#get(key)?.at && !this.#get(key)?.seen);
  }

  all(): string[] {
    const prefix = `${this.#resourceId}:`;
    return this.#journal
      .names(attemptEntries)
      .flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
  }

  #get(key: string): Attempt | undefined {
    return this.#journal.get(attemptEntry(this.#resourceId, key));
  }

  #set(key: string, attempt: Attempt | undefined): void {
    this.#journal.set(attemptEntry(this.#resourceId, key), attempt);
  }

  #remainingMs(attempt: Attempt | undefined): number {
    return attempt?.at ? Math.max(0, Date.parse(attempt.at) + this.#windowMs - Date.now()) : 0;
  }
}
