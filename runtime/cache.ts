import type { Logger } from './log.ts';
import { keyOf, type KubeObject } from './objects.ts';

/** `current` is undefined for a deletion and `previous` for a creation. `initial` marks what existed at the start. */
type ChangeHandler<T> = (current: T | undefined, previous: T | undefined, initial: boolean) => void;

/** One of our writes that the watch has not reached yet. */
interface Write<T> {
  version: bigint;
  /** The uid of the object, if this write deleted it. */
  removedUid?: string;
  /** The watch's own copy of the object. Readers see it again once the watch has caught up with our write. */
  watched: T | undefined;
}

interface Index<T> {
  valuesOf: (object: T) => readonly string[];
  keys: Map<string, Set<string>>;
}

/** What a watch has shown, with our own newer writes laid over it. */
export class Cache<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #indexes = new Map<string, Index<T>>();
  readonly #handlers: ChangeHandler<T>[] = [];
  readonly #writes = new Map<string, Write<T>>();
  readonly #log: Logger;
  /** The latest resourceVersion that the watch has delivered. */
  #version = 0n;

  constructor(log: Logger) {
    this.#log = log;
  }

  get size(): number {
    return this.#objects.size;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  /** Does nothing if the name is taken. */
  addIndex(name: string, valuesOf: (object: T) => readonly string[]): void {
    if (this.#indexes.has(name)) return;
    const index: Index<T> = {
      valuesOf: (object) => this.#guard(object, () => valuesOf(object)) ?? [],
      keys: new Map(),
    };
    for (const [key, object] of this.#objects) reindex(index, key, undefined, object);
    this.#indexes.set(name, index);
  }

  byIndex(name: string, value: string): T[] {
    const index = this.#indexes.get(name);
    if (!index) throw new Error(`there is no index named "${name}"`);
    return [...(index.keys.get(value) ?? [])].flatMap((key) => this.get(key) ?? []);
  }

  /** A handler that is added after the start is first called for each existing object, with `initial` set. */
  onChange(handler: ChangeHandler<T>): void {
    this.#handlers.push(handler);
    for (const object of this.list()) this.#guard(object, () => handler(object, undefined, true));
  }

  /** Shows the reply to our own write, unless something newer is known. */
  protected written(object: T): void {
    const { uid, deletionGracePeriodSeconds, finalizers } = object.metadata;
    const key = keyOf(object);
    const version = parseVersion(object.metadata.resourceVersion ?? '0');
    const earlier = this.#writes.get(key);
    const watched = earlier ? earlier.watched : this.get(key);
    const newer = version > this.#version && version > (earlier?.version ?? 0n);
    // Taking off the last finalizer deletes the object, and the reply then carries its old version.
    const removed = deletionGracePeriodSeconds === 0 && !finalizers?.length;
    if (!newer && !(removed && this.get(key)?.metadata.uid === uid)) return;
    const latest = version > (earlier?.version ?? 0n) ? version : (earlier?.version ?? 0n);
    this.#writes.set(key, { version: latest, watched, removedUid: removed ? uid : undefined });
    this.#show(key, removed ? undefined : object);
  }

  /** Takes a watch event: the key's state at this version. */
  protected watched(key: string, object: T | undefined, resourceVersion: string): void {
    const write = this.#writes.get(key);
    this.#version = parseVersion(resourceVersion);
    if (write) write.watched = object;
    else this.#show(key, object);
    this.reached(resourceVersion);
  }

  /** Drops the writes that the watch has caught up with. */
  protected reached(resourceVersion: string): void {
    this.#version = parseVersion(resourceVersion);
    for (const [key, write] of this.#writes) {
      if (!this.#caughtUp(write)) continue;
      this.#writes.delete(key);
      this.#show(key, write.watched);
    }
  }

  /** Swaps in a whole list, so that readers and handlers never see half of one. */
  protected async relisted(read: () => Promise<Listing<T>>, initial: boolean): Promise<string> {
    // A list holds every write made before it began, even if a restored etcd has turned versions back.
    const covered = new Set(this.#writes.values());
    const { objects, resourceVersion } = await read();
    this.#version = parseVersion(resourceVersion);
    for (const [key, write] of this.#writes) {
      write.watched = objects.get(key);
      if (covered.has(write) || this.#caughtUp(write)) this.#writes.delete(key);
    }
    const changes = [...new Set([...this.#objects.keys(), ...objects.keys()])]
      .filter((key) => !this.#writes.has(key) && !sameVersion(this.get(key), objects.get(key)))
      .map((key) => ({ key, current: objects.get(key), previous: this.get(key) }));
    for (const { key, current } of changes) this.#store(key, current);
    for (const { current, previous } of changes) this.#notify(current, previous, initial);
    return resourceVersion;
  }

  #caughtUp({ version, removedUid, watched }: Write<T>): boolean {
    return version <= this.#version && (removedUid === undefined || watched?.metadata.uid !== removedUid);
  }

  #show(key: string, current: T | undefined): void {
    const previous = this.get(key);
    if (sameVersion(current, previous)) return;
    this.#store(key, current);
    this.#notify(current, previous, false);
  }

  /** Stores the object, or removes the key when there is none. */
  #store(key: string, object: T | undefined): void {
    for (const index of this.#indexes.values()) reindex(index, key, this.get(key), object);
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
  }

  #notify(current: T | undefined, previous: T | undefined, initial: boolean): void {
    if (current && previous && current.metadata.uid !== previous.metadata.uid) {
      this.#notify(undefined, previous, initial);
      this.#notify(current, undefined, initial);
      return;
    }
    for (const handler of this.#handlers) this.#guard(current ?? previous, () => handler(current, previous, initial));
  }

  /** An error in handling one object must not stop the cache for all others. */
  #guard<R>(object: T | undefined, callback: () => R): R | undefined {
    try {
      return callback();
    } catch (err) {
      this.#log.error({ err, object: object && keyOf(object) }, 'A change handler or index failed');
      return undefined;
    }
  }
}

export interface Listing<T> {
  objects: Map<string, T>;
  resourceVersion: string;
}

/**
 * Within one kind, resource versions are integers that grow with every write.
 * Bounds the length, since a hostile server could send a version so long that BigInt takes seconds to parse it.
 */
function parseVersion(text: string): bigint {
  if (!/^\d{0,40}$/.test(text)) throw new Error('the API server sent a resourceVersion that is not a number');
  return BigInt(text);
}

function sameVersion(a: KubeObject | undefined, b: KubeObject | undefined): boolean {
  return a?.metadata.resourceVersion === b?.metadata.resourceVersion && a?.metadata.uid === b?.metadata.uid;
}

function reindex<T>({ valuesOf, keys }: Index<T>, key: string, previous: T | undefined, current: T | undefined): void {
  for (const value of previous ? valuesOf(previous) : []) {
    const set = keys.get(value);
    if (set?.delete(key) && set.size === 0) keys.delete(value);
  }
  for (const value of current ? valuesOf(current) : [])
    keys.set(value, (keys.get(value) ?? new Set<string>()).add(key));
}
