import { Cache, type Listing } from './cache.ts';
import type { KubeClient, Selection } from './client.ts';
import { KubeError, LimitExceeded, SilentWatch, isNotFound } from './errors.ts';
import type { Logger } from './log.ts';
import { apiVersionOf, keyOf, type KubeObject, type ObjectMeta, type ResourceType } from './objects.ts';
import { backoffMs, sleep } from './time.ts';

export interface InformerOptions<T> extends Selection {
  /** Cuts an object down before it is cached. It must keep the name, namespace, uid and resourceVersion. */
  transform?: (object: T) => T;
  /** Counts as synced and empty while the server does not know the kind. */
  optional?: boolean;
  /** How long a watch may say nothing before it is opened anew. The server sends a bookmark about every minute. */
  silenceMs?: number;
  /** Told of each failure to list or watch, before the next try. */
  onError?: (error: unknown) => void;
  /** The most objects to keep. */
  maxObjects?: number;
}

/** A watch that lasted this long was healthy, however it ended. */
const healthyWatchMs = 10_000;
const maxBackoffMs = 10_000;

/** A live, read-only copy of the objects of one kind. */
export class Informer<T extends KubeObject> extends Cache<T> {
  readonly type: ResourceType<T>;
  /** Resolves when the first list is in. */
  readonly synced: Promise<void>;
  readonly #client: Pick<KubeClient, 'pages' | 'watch'>;
  readonly #options: InformerOptions<T>;
  readonly #log: Logger;
  #markSynced?: () => void;
  /** Where to resume the watch; undefined when a list must come first. */
  #resumeAt?: string;

  constructor(
    client: Pick<KubeClient, 'pages' | 'watch'>,
    type: ResourceType<T>,
    log: Logger,
    options: InformerOptions<T> = {},
  ) {
    const kindLog = log.child({ kind: type.kind });
    super(kindLog);
    this.type = type;
    this.#client = client;
    this.#options = options;
    this.#log = kindLog;
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
  }

  get hasSynced(): boolean {
    return !this.#markSynced;
  }

  /** Shows the reply to our own write at once, so that the next pass does not act on what came before it. */
  remember(object: T): void {
    const { namespace } = this.#options;
    if (namespace && this.type.namespaced && object.metadata.namespace !== namespace) return;
    this.written(this.#prepare(structuredClone(object)));
  }

  /** Keeps the cache current until the signal aborts. Never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      const start = performance.now();
      try {
        this.#resumeAt ??= await this.relisted(() => this.#list(signal), !this.hasSynced);
        this.#finishSync();
        await this.#watch(this.#resumeAt, signal);
      } catch (error) {
        if (!signal.aborted) await this.#recover(error, signal);
      }
      failures = performance.now() - start > healthyWatchMs && this.#resumeAt ? 0 : failures + 1;
      if (failures > 0) await sleep(backoffMs(failures, 100, maxBackoffMs), signal);
    }
  }

  async #list(signal: AbortSignal): Promise<Listing<T>> {
    const listing = { objects: new Map<string, T>(), resourceVersion: '' };
    for await (const page of this.#client.pages(this.type, this.#options, { signal })) {
      for (const object of page.items) listing.objects.set(keyOf(object), this.#prepare(object));
      listing.resourceVersion = page.resourceVersion;
    }
    return listing;
  }

  async #watch(resourceVersion: string, signal: AbortSignal): Promise<void> {
    const { silenceMs = 150_000, maxObjects = Infinity } = this.#options;
    const events = this.#client.watch(this.type, this.#options, { resourceVersion, silenceMs, signal });
    for await (const { type, object } of events) {
      const version = object.metadata.resourceVersion ?? resourceVersion;
      if (type !== 'BOOKMARK' && type !== 'DELETED' && this.size >= maxObjects && !this.get(keyOf(object)))
        throw new LimitExceeded(`over ${maxObjects} ${this.type.plural}`);
      if (type === 'BOOKMARK') this.reached(version);
      else this.watched(keyOf(object), type === 'DELETED' ? undefined : this.#prepare(object), version);
      this.#resumeAt = version;
    }
  }

  async #recover(error: unknown, signal: AbortSignal): Promise<void> {
    this.#options.onError?.(error);
    const status = error instanceof KubeError ? error.status : 0;
    // After a network fault or a 429 the watch resumes where it was. After any other error we list again: our
    // resourceVersion may be too old, or one event may fail each time.
    if ((status !== 0 && status !== 429) || error instanceof LimitExceeded) this.#resumeAt = undefined;
    const absent = isNotFound(error) && this.#options.optional;
    if (absent) {
      await this.relisted(() => Promise.resolve({ objects: new Map(), resourceVersion: '0' }), false);
      this.#finishSync();
    }
    const message = isNotFound(error) ? 'Waiting for the CRD to be installed' : 'The watch broke off; trying again';
    this.#log[absent || status === 410 || error instanceof SilentWatch ? 'debug' : 'warn']({ err: error }, message);
    // Reading up to a limit is costly, and a quick retry would only reach it again.
    if (error instanceof LimitExceeded) await sleep(maxBackoffMs, signal);
  }

  #finishSync(): void {
    this.#markSynced?.();
    this.#markSynced = undefined;
  }

  #prepare(object: T): T {
    const { metadataOnly, transform } = this.#options;
    const { managedFields, ...metadata } = object.metadata as ObjectMeta & { managedFields?: unknown };
    const lean = {
      ...(metadataOnly ? {} : object),
      apiVersion: apiVersionOf(this.type),
      kind: this.type.kind,
      metadata,
    } as T;
    return deepFreeze(transform ? transform(lean) : lean);
  }
}

/** Uses no recursion, since one deeply nested object could overflow the stack and stop the whole cache. */
function deepFreeze<T>(root: T): T {
  const pending: unknown[] = [root];
  while (pending.length > 0) {
    for (const child of Object.values(Object.freeze(pending.pop()) as object))
      if (typeof child === 'object' && child !== null) pending.push(child);
  }
  return root;
}
