import { isDeepStrictEqual } from 'node:util';
import type { Informer } from '../../runtime/informer.ts';
import { keyOf, type KubeObject } from '../../runtime/objects.ts';

export interface Index<T> {
  name: string;
  valuesOf(object: T): string[];
}

/** Who wants to hear about which objects of one informer. */
class Subscriptions<T extends KubeObject> {
  readonly indexes = new Set<Index<T>>();
  readonly #checks = new Map<string, Set<() => void>>();

  constructor(informer: Informer<T>) {
    informer.onChange((current, previous) => {
      const objects = [current, previous].filter((object) => object !== undefined);
      for (const topic of new Set(objects.flatMap((object) => this.#topicsOf(object)))) {
        this.#checks.get(topic)?.forEach((check) => check());
      }
    });
  }

  add(topic: string, check: () => void): () => void {
    const checks = this.#checks.get(topic) ?? new Set();
    this.#checks.set(topic, checks.add(check));
    return () => {
      if (checks.delete(check) && checks.size === 0) this.#checks.delete(topic);
    };
  }

  #topicsOf(object: T): string[] {
    const indexed = [...this.indexes].flatMap((index) =>
      index.valuesOf(object).map((value) => `${index.name} ${value}`),
    );
    return [keyOf(object), ...indexed];
  }
}

const subscriptions = new WeakMap<object, unknown>();

function subscriptionsOf<T extends KubeObject>(informer: Informer<T>): Subscriptions<T> {
  if (!subscriptions.has(informer)) subscriptions.set(informer, new Subscriptions(informer));
  return subscriptions.get(informer) as Subscriptions<T>;
}

/**
 * Reads other Kubernetes objects on behalf of one, and wakes it when what it picked from them changes. A controller
 * thus needs no map from watched kinds back to its own.
 */
export class Dependencies {
  readonly #wake: () => void;
  #cancellations: (() => void)[] = [];

  constructor(wake: () => void) {
    this.#wake = wake;
  }

  /** Pick only what is needed: every other change to the object is then free. */
  get<T extends KubeObject, Picked>(
    informer: Informer<T>,
    key: string,
    pick: (object: T) => Picked,
  ): Picked | undefined {
    return this.#track(informer, key, () => {
      const object = informer.get(key);
      return object && pick(object);
    });
  }

  list<T extends KubeObject, Picked>(
    informer: Informer<T>,
    index: Index<NoInfer<T>>,
    value: string,
    pick: (objects: T[]) => Picked,
  ): Picked {
    informer.addIndex(index.name, (object) => index.valuesOf(object));
    subscriptionsOf(informer).indexes.add(index);
    return this.#track(informer, `${index.name} ${value}`, () => pick(informer.byIndex(index.name, value)));
  }

  clear(): void {
    this.#cancellations.forEach((cancel) => cancel());
    this.#cancellations = [];
  }

  #track<T extends KubeObject, Picked>(informer: Informer<T>, topic: string, read: () => Picked): Picked {
    const picked = read();
    const cancel = subscriptionsOf(informer).add(topic, () => {
      if (isDeepStrictEqual(read(), picked)) return;
      cancel();
      this.#wake();
    });
    this.#cancellations.push(cancel);
    return picked;
  }
}
