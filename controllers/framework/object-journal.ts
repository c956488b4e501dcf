import { defaultsAnnotation, journalAnnotation, ownerIdAnnotation } from '../../api/annotations.ts';
import { journalVersion, parseJournal, type StoredJournal } from '../../api/journal.ts';
import { hasTried } from '../../cloud/engine/attempts.ts';
import { Entries, type Journal, type JournalView } from '../../cloud/journal/journal.ts';
import { addressOf, type Binding, isValidOwnerId } from '../../cloud/ownership/binding.ts';
import type { OwnerIdentity } from '../../cloud/ownership/owner.ts';
import { Draft, type ManagedObject } from './draft.ts';
import { clusterEntry, hasResourcesEntry, takenOverEntry } from './entries.ts';
import { isLeftByCapa, keepsCapaDefaults } from './metadata.ts';

type WithMetadata = Pick<ManagedObject, 'metadata'>;

/** Another object's journal, as it was last saved. */
export function journalOf({ metadata }: WithMetadata): JournalView {
  return new Entries(parseJournal(metadata.annotations?.[journalAnnotation])?.entries);
}

/** Undefined where the annotation is missing, or holds what cannot be an id. */
export function ownerIdOf({ metadata }: WithMetadata): string | undefined {
  const id = metadata.annotations?.[ownerIdAnnotation];
  return id !== undefined && isValidOwnerId(id) ? id : undefined;
}

/** Another object as the owner of its resources, as it was last saved. */
export function ownerOf(kind: string, object: WithMetadata): OwnerIdentity {
  const clusterName = journalOf(object).get(clusterEntry) ?? '';
  return { id: ownerIdOf(object) ?? '', address: addressOf(kind, object.metadata), clusterName };
}

interface ObjectJournalOptions {
  kind: string;
  finalizer: string | undefined;
  /** The owner id to use while the object has none. */
  newId: string;
}

/**
 * An object's hold on AWS resources: its owner id, finalizer and journal. They are first stored just before the first
 * write to AWS, so an object that cannot proceed is left as the user made it.
 */
export class ObjectJournal extends Entries implements Journal {
  readonly ownerId: string;
  readonly address: string;
  /** Its annotations came from an object at another address, so none of the journal is its own. */
  readonly isCopy: boolean;
  /** A later release wrote the journal, so this one must leave the object alone. */
  readonly isFromLaterRelease: boolean;
  readonly #draft: Draft<ManagedObject>;
  readonly #finalizer: string | undefined;
  /** The object for which the entries are known to be complete. */
  #subject: Pick<StoredJournal, 'uid' | 'address'>;

  constructor(draft: Draft<ManagedObject>, { kind, finalizer, newId }: ObjectJournalOptions) {
    const address = addressOf(kind, draft.object.metadata);
    const stored = parseJournal(draft.object.metadata.annotations?.[journalAnnotation]);
    const isCopy = (stored?.address ?? address) !== address;
    super(isCopy ? {} : stored?.entries);
    this.#draft = draft;
    this.#finalizer = finalizer;
    this.#subject = { uid: stored?.uid, address: stored?.address };
    this.ownerId = ownerIdOf(draft.object) ?? newId;
    this.address = address;
    this.isCopy = isCopy;
    this.isFromLaterRelease = (stored?.version ?? 0) > journalVersion;
    if (this.#isLeftByCapa) this.set(takenOverEntry, true);
  }

  get isStored(): boolean {
    return ownerIdOf(this.#draft.object) !== undefined;
  }

  /** Whether CAPA managed this object before. */
  get takenOver(): boolean {
    return this.get(takenOverEntry) ?? false;
  }

  /** False while every create so far was refused, and nothing was found. */
  get mayHaveResources(): boolean {
    return this.takenOver || this.get(hasResourcesEntry) || hasTried(this);
  }

  get binding(): Required<Binding> {
    const capaDefaults = this.#finalizer !== undefined && keepsCapaDefaults(this.#draft.object, this.#finalizer);
    return { id: this.ownerId, address: this.address, capaDefaults };
  }

  /** False after a loss, a restore, a move or an upgrade, until the journal has been compared with AWS. */
  get isCurrent(): boolean {
    return this.#subject.uid === this.#draft.object.metadata.uid && this.#subject.address === this.address;
  }

  /** AWS has shown that the id is this object's, or free. Without `isComplete`, entries may still be missing. */
  confirm({ isComplete }: { isComplete: boolean }): void {
    this.#subject = { uid: isComplete ? this.#draft.object.metadata.uid : undefined, address: this.address };
  }

  save(): Promise<void> {
    this.writeToDraft();
    return this.#draft.save();
  }

  /** Puts the owner id, finalizer and entries into the draft, for the next save. */
  writeToDraft(): void {
    if (this.#isLeftByCapa) this.#draft.annotate(defaultsAnnotation, 'capa');
    this.#write(this.ownerId, this.toStored());
  }

  /** Brings a journal that is already stored up to date in the draft. A copy's is left until AWS has been asked. */
  updateDraft(): void {
    if (this.isStored && (this.#subject.address ?? this.address) === this.address) this.writeToDraft();
  }

  /** Puts the id that the object's resources have into the draft, with what their tags say of its defaults. */
  takeId({ id, address, capaDefaults: shown }: Binding): void {
    // Format 1 only hints at the defaults, so there an object that has kept its annotations knows better.
    const capaDefaults = address === undefined && this.isStored ? undefined : (shown ?? this.#isLeftByCapa);
    if (capaDefaults || this.#isLeftByCapa) this.set(takenOverEntry, capaDefaults);
    if (capaDefaults !== undefined) this.#draft.annotate(defaultsAnnotation, capaDefaults ? 'capa' : undefined);
    this.confirm({ isComplete: false });
    this.#write(id, this.toStored());
  }

  /** Puts a new id and an empty journal into the draft. */
  startOver(id: string): void {
    this.confirm({ isComplete: false });
    this.#write(id, {});
  }

  removeFinalizer(): void {
    const { metadata } = this.#draft.object;
    metadata.finalizers = metadata.finalizers?.filter((name) => name !== this.#finalizer);
  }

  #write(ownerId: string, entries: StoredJournal['entries']): void {
    const { metadata } = this.#draft.object;
    const before = metadata.annotations?.[journalAnnotation];
    const textAt = (revision: number): string =>
      JSON.stringify({ version: journalVersion, revision, ...this.#subject, entries } satisfies StoredJournal);
    const revision = parseJournal(before)?.revision ?? 0;
    this.#draft.annotate(ownerIdAnnotation, ownerId);
    if (textAt(revision) !== before) this.#draft.annotate(journalAnnotation, textAt(revision + 1));
    if (this.#finalizer && !metadata.deletionTimestamp && !metadata.finalizers?.includes(this.#finalizer)) {
      metadata.finalizers = [...(metadata.finalizers ?? []), this.#finalizer];
    }
  }

  get #isLeftByCapa(): boolean {
    return this.#finalizer !== undefined && isLeftByCapa(this.#draft.object, this.#finalizer);
  }
}
