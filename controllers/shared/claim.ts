import { defaultsAnnotation, journalAnnotation, ownerIdAnnotation } from '../../api/annotations.ts';
import type { Journal } from '../../cloud/engine/journal.ts';
import { Problem } from '../../cloud/engine/resource.ts';
import type { Draft, ManagedObject } from './draft.ts';
import { isLeftByCapa } from './metadata.ts';

const takeoverNote = 'taken-over-from';

export const identityNote = 'identity';

/** Undefined if someone has damaged the annotation. */
export function journalOf({ metadata }: Pick<ManagedObject, 'metadata'>): Map<string, string> | undefined {
  try {
    return new Map(
      Object.entries(JSON.parse(metadata.annotations?.[journalAnnotation] ?? '{}') as Record<string, string>),
    );
  } catch {
    return undefined;
  }
}

export const damagedJournal = {
  reason: 'InvalidJournal',
  message: `the annotation ${journalAnnotation} is not a JSON object; restore it or remove it`,
};

function readJournal(object: Pick<ManagedObject, 'metadata'>): Map<string, string> {
  const notes = journalOf(object);
  if (notes) return notes;
  throw new Problem(damagedJournal.message, damagedJournal.reason);
}

/**
 * An object's hold on AWS resources: its owner id, finalizer and journal. They are first stored just before the first
 * write to AWS, so an object that cannot proceed is left as the user made it.
 */
export class Claim implements Journal {
  readonly ownerId: string;
  /** Whether CAPA managed this object before. */
  readonly takenOver: boolean;
  readonly #draft: Draft<ManagedObject>;
  readonly #finalizer: string | undefined;
  readonly #notes: Map<string, string>;

  constructor(draft: Draft<ManagedObject>, finalizer: string | undefined, newId: string) {
    this.#draft = draft;
    this.#finalizer = finalizer;
    this.#notes = readJournal(draft.object);
    this.ownerId = this.#storedId ?? newId;
    if (this.#isLeftByCapa) this.#notes.set(takeoverNote, 'capa');
    this.takenOver = this.#notes.has(takeoverNote);
  }

  get isStored(): boolean {
    return this.#storedId !== undefined;
  }

  get(key: string): string | undefined {
    return this.#notes.get(key);
  }

  keys(): string[] {
    return [...this.#notes.keys()];
  }

  set(key: string, value: string | undefined): void {
    if (value === undefined) this.#notes.delete(key);
    else this.#notes.set(key, value);
  }

  save(): Promise<void> {
    this.stake();
    return this.#draft.save();
  }

  /** Puts the claim into the draft, for the next save. */
  stake(): void {
    const { metadata } = this.#draft.object;
    if (this.#isLeftByCapa) this.#draft.annotate(defaultsAnnotation, 'capa');
    this.#draft.annotate(ownerIdAnnotation, this.ownerId);
    this.#draft.annotate(
      journalAnnotation,
      this.#notes.size > 0 ? JSON.stringify(Object.fromEntries(this.#notes)) : undefined,
    );
    if (this.#finalizer && !metadata.deletionTimestamp && !metadata.finalizers?.includes(this.#finalizer)) {
      metadata.finalizers = [...(metadata.finalizers ?? []), this.#finalizer];
    }
  }

  /** Brings a claim that is already stored up to date in the draft. */
  renew(): void {
    if (this.isStored) this.stake();
  }

  release(): void {
    const { metadata } = this.#draft.object;
    metadata.finalizers = metadata.finalizers?.filter((name) => name !== this.#finalizer);
  }

  get #storedId(): string | undefined {
    return this.#draft.object.metadata.annotations?.[ownerIdAnnotation] || undefined;
  }

  get #isLeftByCapa(): boolean {
    return this.#finalizer !== undefined && isLeftByCapa(this.#draft.object, this.#finalizer);
  }
}
