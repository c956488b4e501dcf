import { keyOf } from '../../../sandbox/core/cache.ts';
import type { Kube, KubeObject, Ref } from '../../../sandbox/kube/client.ts';
import { merge, type Tree } from '../../../sandbox/tree.ts';

/** The user of a namespace, who keeps every manifest and edit in Git, and does one thing at a time. */
export class User {
  readonly kube: Kube;
  readonly #manifests = new Map<string, KubeObject>();
  readonly #edits = new Map<string, Tree[]>();
  #busy: Promise<unknown> = Promise.resolve();

  constructor(kube: Kube) {
    const inTurn = {
      get: (object: Ref) => this.inTurn(() => kube.get(object)),
      find: (object: Ref) => this.inTurn(() => kube.find(object)),
      list: (...selection: Parameters<Kube['list']>) => this.inTurn(() => kube.list(...selection)),
      delete: (object: Ref) => this.inTurn(() => kube.delete(object)),
      create: (object: KubeObject) =>
        this.inTurn(() => {
          this.#manifests.set(keyOf(object), object);
          return kube.create(object);
        }),
      patch: (object: Ref, edit: Tree) =>
        this.inTurn(() => {
          this.#edits.set(keyOf(object), [...(this.#edits.get(keyOf(object)) ?? []), edit]);
          return kube.patch(object, edit);
        }),
    };
    this.kube = new Proxy(kube, { get: (_, name) => inTurn[name] ?? kube[name].bind?.(kube) ?? kube[name] });
  }

  /** Each with its edits, in the order in which they were first applied. */
  get manifests(): KubeObject[] {
    return [...this.#manifests.values()].map((manifest) => this.withEdits(manifest));
  }

  /** What applying from Git makes of an older copy of an object. */
  withEdits(object: KubeObject): KubeObject {
    return (this.#edits.get(keyOf(object)) ?? []).reduce(merge, object) as KubeObject;
  }

  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#busy.then(work);
    this.#busy = result.catch(() => undefined);
    return result;
  }
}
