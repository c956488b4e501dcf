import * as z from 'zod/mini';
import type { StoredData } from '../bootstrap-data/stored-data.ts';
import { Attempts, wasTried } from '../engine/attempts.ts';
import { json } from '../journal/codecs.ts';
import { type Entry, entry, type Note, note } from '../journal/entry.ts';
import type { Journal, JournalView } from '../journal/journal.ts';
import type { SharedCall } from './batches.ts';
import { type Instance, providerIdOf } from './lookups.ts';
import type { Offer } from './shortages.ts';

/** The choices behind a launch. Its token follows from them, so they must not change while a request is in doubt. */
export interface Pin extends Offer {
  imageId: string;
}

interface Notes {
  /** Once it is known, nothing is ever launched again. */
  providerId: string;
  pin: Pin;
  /** Counts the tokens that were given up. */
  round: number;
  /** The offers that AWS has refused in this round. */
  refused: string[];
  /** Until this time the latest request without an answer may turn out to have worked. */
  doubtUntil: number;
  /** Without a digest, the data is not fit for a launch. */
  data: StoredData & { digest?: string; complete?: boolean };
  /** The place in a shared launch whose instance has not been seen. */
  seat: { batch: string; index: number };
  /** The call that the seat is in. While it is on record, no other is sent for this machine. */
  call: SharedCall;
  /** The shared launch that AWS is known to have taken. Without it, the others would take the free seat for a gap. */
  batch: string;
  /** Until this time an instance may exist that AWS does not show. */
  unseenUntil: number;
  host: string;
  /** The groups that we added to network interfaces that the spec supplies. */
  lentGroups: string[];
  terminating: boolean;
}

const [name, time] = [z.string(), z.number()];
const strings = z.array(name);
const subnet = z.object({ id: name, zone: name, ipv6: z.boolean() });
const chunks = z.object({
  backend: z.enum(['secrets-manager', 'ssm-parameter-store']),
  prefix: name,
  count: z.number(),
});
const object = z.object({ bucket: z.object({ name, bestEffortDeleteObjects: z.optional(z.boolean()) }), key: name });
const call = z.object({
  size: z.number(),
  request: z.object({}),
  tags: z.record(name, name),
  stubDigest: name,
  replayBy: time,
});

const entries: { [Key in keyof Notes]: Entry<Notes[Key]> } = {
  providerId: entry('providerId', json(name)),
  pin: entry(
    'pin',
    json<Pin>(z.object({ instanceType: name, spot: z.boolean(), subnet: z.optional(subnet), imageId: name })),
  ),
  round: entry('round', json(z.number())),
  refused: entry('refused', json(strings)),
  doubtUntil: entry('doubtUntil', json(time)),
  data: entry('data', json<Notes['data']>(z.union([chunks, object]))),
  seat: entry('seat', json(z.object({ batch: name, index: z.number() }))),
  call: entry('call', json<SharedCall>(call)),
  batch: entry('batch', json(name)),
  unseenUntil: entry('unseenUntil', json(time)),
  host: entry('host', json(name)),
  lentGroups: entry('lentGroups', json(strings)),
  terminating: entry('terminating', json(z.boolean())),
};

/** Another machine in the same shared launch, as it was last saved. */
export interface Batchmate {
  notes: Pick<MachineNotes, 'get'>;
  deleting: boolean;
}

export const instanceResourceId = 'instance';
export const launchKey = 'launch';

/** A machine's entries in its journal. */
export class MachineNotes {
  readonly windowMs: number;
  readonly #journal: Journal;
  readonly #attempts: Attempts;

  constructor(journal: Journal, consistencyWindowMs: number) {
    this.#journal = journal;
    this.windowMs = consistencyWindowMs;
    this.#attempts = new Attempts(journal, instanceResourceId, consistencyWindowMs);
  }

  get<Key extends keyof Notes>(key: Key): Notes[Key] | undefined {
    return readNote(this.#journal, key);
  }

  set(notes: Partial<Notes>): void {
    this.#journal.apply(asJournalEntries(notes));
  }

  save(): Promise<void> {
    return this.#journal.save();
  }

  /** Whether an instance may exist that AWS does not show yet. */
  get expectsInstance(): boolean {
    return Date.now() < (this.get('unseenUntil') ?? 0);
  }

  /** How much longer an unanswered RunInstances could still turn out to have worked. */
  get doubtMs(): number {
    return Math.max(this.#attempts.remainingMs(launchKey), (this.get('doubtUntil') ?? 0) - Date.now());
  }

  /** Whether a request may have been sent that AWS has not refused. Only the same one may follow it, however late. */
  get isUnanswered(): boolean {
    return this.doubtMs > 0 || this.hasLaunchOnRecord;
  }

  get hasLaunchOnRecord(): boolean {
    return wasTried(this.#journal, instanceResourceId, launchKey);
  }

  /** The launch has come into view, so a deletion need not wait for it. */
  markSeen(): void {
    for (const key of this.#attempts.unseen()) this.#attempts.markSeen(key);
  }

  /** Frees the machine for a launch of its own. An instance that turns up in a watched seat after all is still found. */
  leaveBatch({ watchSeat }: { watchSeat: boolean }): void {
    this.set({ call: undefined, unseenUntil: undefined, ...(!watchSeat && { seat: undefined }) });
    this.#attempts.withdraw(launchKey);
  }

  /** Notes what AWS has answered to the machine's shared call, and says whether its seat got an instance. */
  settleSeat(started: Instance[], { watchSeat }: { watchSeat: boolean }): boolean {
    const { batch, index } = this.get('seat') ?? {};
    const instance = started.find(({ launchIndex }) => launchIndex === index);
    if (instance) this.set(this.binding(instance, batch));
    else this.leaveBatch({ watchSeat });
    if (started.length > 0) this.set({ batch });
    return instance !== undefined;
  }

  /** The notes that tie the machine to an instance for good. `batch` is the shared launch that started it, if any. */
  binding(instance: Instance, batch?: string): Partial<Notes> {
    const unseenUntil = instance.launchedAt + this.windowMs;
    return {
      providerId: providerIdOf(instance),
      unseenUntil,
      pin: undefined,
      refused: undefined,
      doubtUntil: undefined,
      call: undefined,
      ...(batch && { batch, seat: undefined }),
    };
  }
}

export function readNote<Key extends keyof Notes>(journal: JournalView, key: Key): Notes[Key] | undefined {
  return journal.get(entries[key]);
}

/** For the `notes` of a plan or a change. */
export function asJournalEntries(notes: Partial<Notes>): Note[] {
  const noteOf = <Key extends keyof Notes>(key: Key): Note => note(entries[key], notes[key]);
  return (Object.keys(notes) as (keyof Notes)[]).map(noteOf);
}
