import type { Tree } from '../tree.ts';

/** One of moto's stores. */
export interface Store {
  /** For each resource, or each with one of these ids, a value that changes when the resource does. */
  fingerprints(ids?: string[]): Promise<Record<string, string>>;
  describe(ids: string[]): Promise<Tree[]>;
  idOf(item: Tree): string;
}

/** moto pages instances by 100 even when it is given their ids. */
const batchSize = 100;

/** Copies of a store's resources. moto needs milliseconds to describe one, so only changed ones are fetched. */
export class Copies {
  readonly #store: Store;
  readonly #copies = new Map<string, { fingerprint: string; item: Tree }>();
  readonly #doubted = new Set<string>();
  #doubtsAll = true;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The resource with this id, or without one any resource, may have been made, changed or removed. */
  doubt(id?: string): void {
    if (id === undefined) this.#doubtsAll = true;
    else this.#doubted.add(id);
  }

  /** All, or those with these ids. The items must not be changed. */
  async list(ids?: string[]): Promise<Tree[]> {
    if (this.#doubtsAll) await this.#refresh(ids);
    else await this.#refresh(ids?.filter((id) => this.#doubted.has(id)) ?? [...this.#doubted]);
    const copies = ids ? [...new Set(ids)].flatMap((id) => this.#copies.get(id) ?? []) : [...this.#copies.values()];
    return copies.map(({ item }) => item);
  }

  async #refresh(ids?: string[]): Promise<void> {
    if (ids?.length === 0) return;
    const fingerprints = await this.#store.fingerprints(ids);
    for (const id of ids ?? this.#copies.keys()) if (!(id in fingerprints)) this.#copies.delete(id);
    const changed = Object.keys(fingerprints).filter((id) => this.#copies.get(id)?.fingerprint !== fingerprints[id]);
    while (changed.length > 0) {
      for (const item of await this.#store.describe(changed.splice(0, batchSize))) {
        const id = this.#store.idOf(item);
        const fingerprint = fingerprints[id];
        if (fingerprint) this.#copies.set(id, { fingerprint, item });
      }
    }
    for (const id of ids ?? this.#doubted) this.#doubted.delete(id);
    if (!ids) this.#doubtsAll = false;
  }
}
