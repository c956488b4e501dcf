import { isDeepStrictEqual } from 'node:util';
import { deleteForMoveAnnotation, journalAnnotation, ownerIdAnnotation } from '../../api/annotations.ts';
import type { Condition } from '../../api/conditions.ts';
import type { ApiObject, ResourceType } from '../../api/kind.ts';
import { Problem } from '../../cloud/engine/resource.ts';
import { isConflict, type KubeClient } from '../../runtime/client.ts';
import { isNotFound, messageOf } from '../../runtime/errors.ts';
import { pausedAnnotation } from './metadata.ts';

export type ManagedObject = ApiObject<object, { conditions?: Condition[]; observedGeneration?: number }>;

interface Store<T> {
  client: KubeClient;
  type: ResourceType<T>;
  informer: { remember(object: T): void };
  /** Told what is about to be written, so that the write's own echo wakes nobody. */
  onWrite(object: T): void;
}

type StringMap = Record<string, string> | undefined;

const maxConflicts = 5;
const decisiveAnnotations = [ownerIdAnnotation, journalAnnotation, pausedAnnotation, deleteForMoveAnnotation];

/** Drops undefined fields, as a trip through the API server would. */
function asStored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** A private copy of an object, for a pass to edit. Only real differences are written, each under an optimistic lock. */
export class Draft<T extends ManagedObject> {
  readonly object: T;
  readonly #store: Store<T>;
  /** The latest version that the API server gave us. */
  #live: T;
  /** The draft as last saved: what differs from it is ours to write. */
  #saved: T;
  #saving: Promise<void> = Promise.resolve();

  constructor(live: T, store: Store<T>) {
    this.object = asStored(live);
    this.#live = this.#saved = live;
    this.#store = store;
  }

  get generation(): number | undefined {
    return this.#live.metadata.generation;
  }

  /** A draft of the object as it was last stored, without this one's unsaved edits. */
  discarded(): Draft<T> {
    return new Draft(this.#live, this.#store);
  }

  annotate(key: string, value: string | undefined): void {
    const annotations = (this.object.metadata.annotations ??= {});
    if (value === undefined) delete annotations[key];
    else annotations[key] = value;
  }

  /** Stores the spec, labels, annotations and finalizers. Saves that overlap share a write. */
  save(): Promise<void> {
    const write = async (): Promise<void> => {
      const [before, after] = [this.#saved, asStored(this.object)];
      if (!isDeepStrictEqual(editable(before), editable(after)))
        await this.#write((live) => rebase(before, after, live)).catch(explainRefusal);
      this.#saved = after;
    };
    return (this.#saving = this.#saving.then(write, write));
  }

  /** After a conflict: stores this one annotation, unless someone else has changed one that decides what a pass may do. */
  async saveAnnotation(key: string): Promise<void> {
    const value = this.object.metadata.annotations?.[key];
    const stored = this.#live.metadata.annotations?.[key];
    if (value === undefined || stored === undefined || value === stored) return;
    const live = await this.#store.client.get(this.#store.type, this.#live.metadata);
    if (!live || !isDeepStrictEqual(identity(live), identity(this.#live))) return;
    this.#live = live;
    await this.#write((latest) => ({
      ...latest,
      metadata: { ...latest.metadata, annotations: { ...latest.metadata.annotations, [key]: value } },
    }));
  }

  async saveStatus(): Promise<void> {
    const status = asStored(this.object.status ?? {});
    if (!isDeepStrictEqual(status, this.#live.status ?? {}))
      await this.#write((live) => ({ ...live, status }), 'status');
  }

  async #write(edit: (live: T) => T, subresource?: 'status'): Promise<void> {
    const { client, type, informer } = this.#store;
    for (let conflicts = 0; ; conflicts++) {
      const wanted = edit(this.#live);
      this.#store.onWrite(wanted);
      try {
        this.#live = await client.update(type, wanted, { subresource });
        informer.remember(this.#live);
        return;
      } catch (error) {
        if (!isConflict(error) || conflicts === maxConflicts) throw error;
        const live = await client.get(type, this.#live.metadata);
        if (!live || !isDeepStrictEqual(premises(live), premises(this.#live))) throw error;
        this.#live = live;
      }
    }
  }
}

/** A conflict only means that the pass has to start over. */
function explainRefusal(error: unknown): never {
  if (isConflict(error) || isNotFound(error)) throw error;
  throw new Problem(`cannot save this object: ${messageOf(error)}`, 'SaveFailed');
}

function editable({ spec, metadata }: ManagedObject): unknown {
  return [spec, metadata.labels ?? {}, metadata.annotations ?? {}, metadata.finalizers ?? []];
}

/** What the pass based its decisions on. If someone else changed any of it, the pass has to start over. */
function premises(object: ManagedObject): unknown {
  return [object.metadata.generation, identity(object)];
}

function identity({ metadata }: ManagedObject): unknown {
  return [metadata.uid, decisiveAnnotations.map((key) => metadata.annotations?.[key])];
}

function rebase<T extends ManagedObject>(before: T, after: T, live: T): T {
  const [had, has] = [before.metadata.finalizers ?? [], after.metadata.finalizers ?? []];
  const kept = (live.metadata.finalizers ?? []).filter((name) => has.includes(name) || !had.includes(name));
  const finalizers = [...new Set([...kept, ...has.filter((name) => !had.includes(name))])];
  return {
    ...live,
    spec: isDeepStrictEqual(before.spec, after.spec) ? live.spec : after.spec,
    metadata: {
      ...live.metadata,
      labels: rebaseEntries(before.metadata.labels, after.metadata.labels, live.metadata.labels),
      annotations: rebaseEntries(before.metadata.annotations, after.metadata.annotations, live.metadata.annotations),
      finalizers,
    },
  };
}

function rebaseEntries(before: StringMap, after: StringMap, live: StringMap): StringMap {
  const result = { ...live };
  for (const key of Object.keys({ ...before, ...after })) {
    const value = after?.[key];
    if (value === undefined) delete result[key];
    else if (value !== before?.[key]) result[key] = value;
  }
  return Object.keys(result).length > 0 ? result : undefined;
}
