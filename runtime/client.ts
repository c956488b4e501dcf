import type { IncomingMessage } from 'node:http';
import { KubeError, isNotFound, LimitExceeded, SilentWatch, WriteRefused } from './errors.ts';
import type { KubeConfig } from './kubeconfig.ts';
import { apiVersionOf, type KubeObject, type ObjectRef, type ResourceType } from './objects.ts';
import { collectionPath, objectPath, queryString, type Query } from './paths.ts';
import { isJson, MiB, parseJson, type ReplyLimits, ReplyReader } from './reply.ts';
import { sleep } from './time.ts';
import { type Exchange, Transport } from './transport.ts';

export { KubeError, isConflict, isNotFound } from './errors.ts';

export interface Limits extends ReplyLimits {
  pageSize: number;
  /** Of one list, over all its pages. */
  listObjects: number;
  listPages: number;
  listSeconds: number;
  /** Of a list that is kept whole, rather than read a page at a time. */
  wholeListMiB: number;
  retryAfterSeconds: number;
}

export interface ClientOptions {
  /** For a server that others control. */
  limits?: Limits;
  userAgent?: string;
  /** Refuses to send anything but GET. */
  readOnly?: boolean;
  /** The limit for one attempt at a request. */
  timeoutMs?: number;
  /** Called for each attempt; `code` is the HTTP status, or "<error>" if no reply came. */
  observe?: (attempt: { method: string; host: string; code: string }) => void;
}

export type CallOptions = Partial<Pick<Exchange, 'signal' | 'timeoutMs' | 'dedicated'>>;

export interface RequestOptions extends CallOptions {
  query?: Query;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** How often to try again after a 429 or 5xx with Retry-After. Use 0 for evictions, where 429 is an answer. */
  retries?: number;
}

export interface WriteOptions extends CallOptions {
  subresource?: string;
}

export interface Selection {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Asks the server to leave out everything but `metadata`. */
  metadataOnly?: boolean;
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
}

export type WatchEvent<T> = { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T };

interface Status {
  code?: number;
  message?: string;
}

export const fieldManager = 'capstan';
const defaultRetries = 5;
const maxMessageLength = 32_768;
const trusting: Limits = {
  pageSize: 500,
  replyMiB: Infinity,
  mibPerSecond: Infinity,
  listObjects: Infinity,
  listPages: Infinity,
  listSeconds: Infinity,
  wholeListMiB: Infinity,
  retryAfterSeconds: 30,
};

/** Plain JSON in and out of one Kubernetes API server. */
export class KubeClient {
  readonly #transport: Transport;
  readonly #options: ClientOptions;
  readonly #limits: Limits;
  readonly #reader: ReplyReader;

  constructor(config: KubeConfig, options: ClientOptions = {}) {
    this.#transport = new Transport(config);
    this.#options = options;
    this.#limits = options.limits ?? trusting;
    this.#reader = new ReplyReader(this.#limits);
  }

  async get<T>(type: ResourceType<T>, ref: ObjectRef, options?: CallOptions): Promise<T | undefined> {
    return this.request<T>('GET', objectPath(type, ref), options).catch(ignoreNotFound);
  }

  async list<T>(type: ResourceType<T>, selection: Selection = {}, options?: CallOptions): Promise<T[]> {
    const items: T[] = [];
    const { wholeListMiB } = this.#limits;
    let bytes = 0;
    for await (const page of this.pages(type, selection, options)) {
      if (wholeListMiB < Infinity) bytes += JSON.stringify(page.items).length;
      if (bytes > wholeListMiB * MiB) throw new LimitExceeded(`over ${wholeListMiB} MiB of ${type.plural}`);
      items.push(...page.items);
    }
    return items;
  }

  /** One consistent list, a page at a time. */
  async *pages<T>(type: ResourceType<T>, selection: Selection, options?: CallOptions): AsyncGenerator<Page<T>> {
    const { namespace, labelSelector, fieldSelector, metadataOnly } = selection;
    type List = { items: T[] | null; metadata: { resourceVersion: string; continue?: string } };
    const { pageSize, listObjects, listPages, listSeconds } = this.#limits;
    const deadline = performance.now() + listSeconds * 1000;
    let [pages, objects] = [0, 0];
    let next: string | undefined;
    do {
      if (++pages > listPages) throw new LimitExceeded(`over ${listPages} pages of ${type.plural}`);
      if (performance.now() > deadline) throw new LimitExceeded(`${type.plural} for over ${listSeconds} s`);
      const { items, metadata } = await this.request<List>('GET', collectionPath(type, namespace), {
        ...options,
        query: { labelSelector, fieldSelector, limit: pageSize, continue: next },
        accept: metadataOnly ? acceptAs('PartialObjectMetadataList') : undefined,
      });
      objects += items?.length ?? 0;
      if (objects > listObjects) throw new LimitExceeded(`over ${listObjects} ${type.plural}`);
      // Lists of built-in kinds leave the type out of their items.
      yield { items: (items ?? []).map((item) => typed(type, item)), resourceVersion: metadata.resourceVersion };
      next = metadata.continue;
    } while (next);
  }

  /** Changes after `resourceVersion`, until the server ends the watch. Throws after `silenceMs` without a byte. */
  async *watch<T>(
    type: ResourceType<T>,
    { namespace, labelSelector, fieldSelector, metadataOnly }: Selection,
    { resourceVersion, silenceMs, signal }: { resourceVersion: string; silenceMs: number; signal?: AbortSignal },
  ): AsyncGenerator<WatchEvent<T>> {
    const timeoutSeconds = Math.round(300 * (1 + Math.random()));
    const reply = await this.#open('GET', collectionPath(type, namespace), {
      query: { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds, labelSelector, fieldSelector },
      accept: metadataOnly ? acceptAs('PartialObjectMetadata') : undefined,
      timeoutMs: (timeoutSeconds + 30) * 1000,
      headersTimeoutMs: silenceMs,
      dedicated: true,
      signal,
    });
    const silence = setTimeout(
      () => reply.destroy(new SilentWatch(`the watch was silent for ${silenceMs} ms`)),
      silenceMs,
    );
    try {
      for await (const line of this.#reader.lines(reply)) {
        silence.refresh();
        const event = parseJson(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
        if (event.type === 'ERROR') throw statusError(event.object, 'the watch failed');
        yield event;
      }
    } finally {
      clearTimeout(silence);
    }
  }

  async create<T extends KubeObject>(type: ResourceType<T>, object: T, options?: CallOptions): Promise<T> {
    const path = collectionPath(type, object.metadata.namespace);
    return this.request<T>('POST', path, { ...options, query: { fieldManager }, body: typed(type, object) });
  }

  /** Replaces the object; a conflict if its `resourceVersion` is stale. */
  async update<T extends KubeObject>(type: ResourceType<T>, object: T, options: WriteOptions = {}): Promise<T> {
    const path = objectPath(type, object.metadata, options.subresource);
    return this.request<T>('PUT', path, { ...options, query: { fieldManager }, body: typed(type, object) });
  }

  /** A JSON merge patch. Put `metadata.resourceVersion` in it to get a conflict if the object has changed. */
  async patch<T>(type: ResourceType<T>, ref: ObjectRef, mergePatch: object, options: WriteOptions = {}): Promise<T> {
    return this.request<T>('PATCH', objectPath(type, ref, options.subresource), {
      ...options,
      query: { fieldManager },
      contentType: 'application/merge-patch+json',
      body: mergePatch,
    });
  }

  /**
   * Returns false if the object was already gone. With a `uid`, a newer object of the same name is a conflict and
   * stays.
   */
  async delete(
    type: ResourceType<unknown>,
    ref: ObjectRef & { uid?: string },
    options?: CallOptions,
  ): Promise<boolean> {
    const body = { propagationPolicy: 'Background', preconditions: { uid: ref.uid } };
    const reply = await this.request('DELETE', objectPath(type, ref), { ...options, body }).catch(ignoreNotFound);
    return reply !== undefined;
  }

  /** Any call. A reply that is not JSON comes back as text. */
  async request<T = unknown>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    const reply = await this.#open(method, path, options);
    const text = await this.#reader.text(reply);
    return (text && isJson(reply) ? parseJson(text) : text) as T;
  }

  /** Ends all requests and connections. */
  close(): void {
    this.#transport.close();
  }

  async #open(method: string, path: string, options: AttemptOptions): Promise<IncomingMessage> {
    if (this.#options.readOnly && method !== 'GET') throw new WriteRefused(`${method} ${path}`);
    const retries = options.retries ?? defaultRetries;
    for (let attempt = 0; ; attempt++) {
      const reply = await this.#attempt(method, path, options).catch((error: NodeJS.ErrnoException) => {
        // The server may close a kept-alive connection just as we use it. Only a read is safe to repeat.
        if (method === 'GET' && error.code === 'ECONNRESET' && attempt < retries) return undefined;
        throw error;
      });
      if (!reply) continue;
      const status = reply.statusCode ?? 0;
      if (status < 300) return reply;
      const text = await this.#reader.text(reply);
      const retryAfter = Number(reply.headers['retry-after']);
      if (status === 401 && attempt === 0) {
        this.#transport.forgetCredentials();
      } else if ((status === 429 || (status >= 500 && method === 'GET')) && retryAfter >= 0 && attempt < retries) {
        await sleep(Math.min(retryAfter, this.#limits.retryAfterSeconds) * 1000, options.signal);
      } else {
        const body = text && isJson(reply) ? (parseJson(text) as Status) : {};
        throw statusError({ ...body, code: status }, `${method} ${path}: ${status} ${text.trim().slice(0, 200)}`);
      }
    }
  }

  async #attempt(method: string, path: string, options: AttemptOptions): Promise<IncomingMessage> {
    const body = options.body === undefined ? undefined : JSON.stringify(options.body);
    let code = '<error>';
    try {
      const reply = await this.#transport.send({
        ...options,
        method,
        path: path + queryString(options.query),
        body,
        headers: {
          accept: options.accept ?? 'application/json',
          'user-agent': this.#options.userAgent ?? fieldManager,
          ...(body && {
            'content-type': options.contentType ?? 'application/json',
            'content-length': String(Buffer.byteLength(body)),
          }),
        },
        timeoutMs: options.timeoutMs ?? this.#options.timeoutMs ?? 60_000,
      });
      code = String(reply.statusCode);
      return reply;
    } finally {
      this.#options.observe?.({ method, host: this.#transport.server.host, code });
    }
  }
}

type AttemptOptions = RequestOptions & { headersTimeoutMs?: number };

function acceptAs(kind: string): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1`;
}

function typed<T>(type: ResourceType<unknown>, object: T): T {
  return { ...object, apiVersion: apiVersionOf(type), kind: type.kind };
}

function ignoreNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
  return undefined;
}

function statusError({ code, message }: Status, fallback: string): KubeError {
  // The server's text ends up in conditions and logs, so it must stay short.
  const isFit = typeof message === 'string' && message.length <= maxMessageLength;
  return new KubeError(code ?? 500, isFit ? message : fallback);
}
