import { setTimeout as sleep } from 'node:timers/promises';
import type { Kube, KubeObject, Ref } from '../kube/client.ts';

export function keyOf({ kind, metadata }: Ref): string {
  return `${kind}/${metadata.namespace}/${metadata.name}`;
}

/** Watched copies of objects. A kind's watch starts when it is first asked for. */
export class Cache {
  readonly #kinds = new Map<string, Map<string, KubeObject>>();
  readonly #stop = new AbortController();
  readonly #kube: Kube;
  readonly #changed: (object: KubeObject) => void;

  constructor(kube: Kube, changed: (object: KubeObject) => void) {
    this.#kube = kube;
    this.#changed = changed;
  }

  get(object: Ref): KubeObject | undefined {
    return this.#objects(object.kind).get(keyOf(object));
  }

  list(kind: string): KubeObject[] {
    return [...this.#objects(kind).values()];
  }

  /** Takes in the reply to a write, so that the next pass does not repeat it. */
  update(object: KubeObject): void {
    if (this.get(object)) this.#put(object);
  }

  stop(): void {
    this.#stop.abort();
  }

  #objects(kind: string): Map<string, KubeObject> {
    let objects = this.#kinds.get(kind);
    if (!objects) {
      this.#kinds.set(kind, (objects = new Map<string, KubeObject>()));
      void this.#follow(kind);
    }
    return objects;
  }

  async #follow(kind: string): Promise<void> {
    while (!this.#stop.signal.aborted) {
      // A failure means that the API server is restarting or stopping.
      await this.#listAndWatch(kind).catch(() => undefined);
      await sleep(250, undefined, { ref: false });
    }
  }

  async #listAndWatch(kind: string): Promise<void> {
    const { items, version } = await this.#kube.snapshot(kind);
    const present = new Set(items.map(keyOf));
    for (const old of this.list(kind)) if (!present.has(keyOf(old))) this.#drop(old);
    for (const item of items) this.#put(item);
    for await (const { type, object } of this.#kube.watch(kind, version, AbortSignal.any([this.#stop.signal]))) {
      if (type === 'DELETED') this.#drop(object);
      else this.#put(object);
    }
  }

  #put(object: KubeObject): void {
    if (Number(this.get(object)?.metadata.resourceVersion) >= Number(object.metadata.resourceVersion)) return;
    delete object.metadata.managedFields;
    this.#objects(object.kind).set(keyOf(object), object);
    this.#changed(object);
  }

  #drop(object: KubeObject): void {
    this.#objects(object.kind).delete(keyOf(object));
    this.#changed(object);
  }
}
