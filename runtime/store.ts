interface Index<T> {
  valuesOf: (object: T) => readonly string[];
  keys: Map<string, Set<string>>;
}

/** Objects by key, with secondary indexes. */
export class Store<T> {
  readonly #objects = new Map<string, T>();
  readonly #indexes = new Map<string, Index<T>>();

  get size(): number {
    return this.#objects.size;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  keys(): string[] {
    return [...this.#objects.keys()];
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  /** Stores the object, or removes the key when there is none. */
  set(key: string, object: T | undefined): void {
    const previous = this.#objects.get(key);
    for (const index of this.#indexes.values()) reindex(index, key, previous, object);
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
  }

  addIndex(name: string, valuesOf: (object: T) => readonly string[]): void {
    if (this.#indexes.has(name)) return;
    const index = { valuesOf, keys: new Map<string, Set<string>>() };
    for (const [key, object] of this.#objects) reindex(index, key, undefined, object);
    this.#indexes.set(name, index);
  }

  byIndex(name: string, value: string): T[] {
    const index = this.#indexes.get(name);
    if (!index) throw new Error(`there is no index named "${name}"`);
    return [...(index.keys.get(value) ?? [])].flatMap((key) => this.#objects.get(key) ?? []);
  }
}

function reindex<T>({ valuesOf, keys }: Index<T>, key: string, previous: T | undefined, current: T | undefined): void {
  for (const value of previous ? valuesOf(previous) : []) {
    const set = keys.get(value);
    if (set?.delete(key) && set.size === 0) keys.delete(value);
  }
  for (const value of current ? valuesOf(current) : [])
    keys.set(value, (keys.get(value) ?? new Set<string>()).add(key));
}
