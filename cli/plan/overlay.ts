import { randomUUID } from 'node:crypto';
import {
  KubeClient,
  KubeError,
  type Page,
  type RequestOptions,
  type Selection,
  type WatchEvent,
} from '../../runtime/client.ts';
import { KubeConfig } from '../../runtime/kubeconfig.ts';
import { apiVersionOf, keyOf, type KubeObject, type ObjectRef, type ResourceType } from '../../runtime/objects.ts';
import { aborted } from '../../runtime/time.ts';
import { listIfKnown, readOnly } from '../shared/kube.ts';
import { merged } from './merge.ts';

function nowhere(): KubeConfig {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'none', server: 'https://cluster.invalid', skipTLSVerify: false },
    { name: 'none' },
  );
  return config;
}

/** Understands the selectors that the controllers use: `key` and `key=value`. */
function isSelected({ metadata }: KubeObject, { namespace, labelSelector }: Selection): boolean {
  const terms = (labelSelector?.split(',') ?? []).map((term) => term.split('='));
  const isMet = ([key = '', value]: string[]): boolean =>
    value === undefined ? metadata.labels?.[key] !== undefined : metadata.labels?.[key] === value;
  return (!namespace || metadata.namespace === namespace) && terms.every(isMet);
}

/**
 * The management cluster with manifests and the controllers' writes laid over it in memory. Only reads reach the
 * cluster: the client underneath is read-only. Without a kubeconfig the cluster is empty.
 */
export class Overlay extends KubeClient {
  /** Rejects when a list fails. An informer would try again for ever. */
  readonly failure: Promise<never>;
  readonly #isStandalone: boolean;
  /** By group and kind, then by key. Undefined stands for a deleted object. */
  readonly #objects = new Map<string, Map<string, KubeObject | undefined>>();
  #fail: (error: unknown) => void = () => undefined;
  /** Higher than any real resourceVersion, so that informers accept each in-memory write as the newest state. */
  #version = 10n ** 18n;

  constructor(config: KubeConfig | undefined) {
    super(config ?? nowhere(), readOnly);
    this.#isStandalone = !config;
    this.failure = new Promise((_, reject) => (this.#fail = reject));
    this.failure.catch(() => undefined);
  }

  override request<T = unknown>(method: string, path: string, options?: RequestOptions): Promise<T> {
    if (this.#isStandalone) return Promise.reject(new KubeError(404, `${path} does not exist`));
    return super.request(method, path, options);
  }

  override async get<T>(type: ResourceType<T>, ref: ObjectRef): Promise<T | undefined> {
    const [own, key] = [this.#of(type), keyOf({ metadata: ref })];
    return own.has(key) ? (structuredClone(own.get(key)) as T | undefined) : super.get(type, ref);
  }

  override async *pages<T>(type: ResourceType<T>, selection: Selection): AsyncGenerator<Page<T>> {
    const live = await listIfKnown({ pages: (...call) => super.pages(...call) }, type, selection).catch(
      (error: unknown) => {
        this.#fail(error);
        throw error;
      },
    );
    const own = this.#of(type);
    const added = [...own.values()].filter((object) => object && isSelected(object, selection));
    const kept = (live ?? []).filter((object) => !own.has(keyOf(object as KubeObject)));
    yield { items: [...kept, ...(structuredClone(added) as T[])], resourceVersion: '1' };
  }

  /** A plan is of one moment, so nothing ever changes. */
  override async *watch<T>(
    _type: ResourceType<T>,
    _selection: Selection,
    { signal }: { signal?: AbortSignal },
  ): AsyncGenerator<WatchEvent<T>> {
    if (signal) await aborted(signal);
    yield* [];
  }

  override create<T extends KubeObject>(type: ResourceType<T>, object: T): Promise<T> {
    return Promise.resolve(this.put(type, object));
  }

  override update<T extends KubeObject>(type: ResourceType<T>, object: T): Promise<T> {
    return Promise.resolve(this.put(type, object));
  }

  override async patch<T>(type: ResourceType<T>, ref: ObjectRef, mergePatch: object): Promise<T> {
    const present = await this.get(type, ref);
    if (!present) throw new KubeError(404, `${type.kind} ${ref.name} does not exist`);
    return this.put(type, merged(present, mergePatch) as KubeObject) as T;
  }

  override async delete(type: ResourceType<unknown>, ref: ObjectRef): Promise<boolean> {
    const existed = (await this.get(type, ref)) !== undefined;
    this.#of(type).set(keyOf({ metadata: ref }), undefined);
    return existed;
  }

  put<T extends KubeObject>(type: ResourceType<unknown>, object: T): T {
    const { uid = randomUUID(), generation = 1 } = object.metadata;
    const metadata = { ...object.metadata, uid, generation, resourceVersion: String(++this.#version) };
    const stored = { ...object, apiVersion: apiVersionOf(type), kind: type.kind, metadata };
    this.#of(type).set(keyOf(stored), structuredClone(stored));
    return stored;
  }

  #of({ group, kind }: ResourceType<unknown>): Map<string, KubeObject | undefined> {
    const objects = this.#objects.get(`${group}/${kind}`) ?? new Map<string, KubeObject | undefined>();
    this.#objects.set(`${group}/${kind}`, objects);
    return objects;
  }
}
