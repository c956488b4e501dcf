/** A few short notes kept in the object's metadata, so that they outlast restarts, lost status and moves. */
export interface Journal {
  get(key: string): string | undefined;
  keys(): string[];
  /** Stored by the next `save`, or at the end of the pass. */
  set(key: string, value: string | undefined): void;
  /** Resolves once the notes, the owner id and the finalizer are stored. The engine calls it before every write. */
  save(): Promise<void>;
}
