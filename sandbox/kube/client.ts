import { createInterface } from 'node:readline';
import { Agent, request, type Dispatcher } from 'undici';
import { text, type Tree } from '../tree.ts';

export interface Metadata extends Tree {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: Tree[];
}

export interface KubeObject extends Tree {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: Tree;
  status?: Tree;
}

/** Names one object. Any object is its own reference; without `apiVersion` the stored version is meant. */
export interface Ref {
  apiVersion?: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

export function ref(kind: string, namespace: string | undefined, name: string): Ref {
  return { kind, metadata: { namespace, name } };
}

export class KubeError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** For `.catch`: turns these HTTP codes into `undefined`. */
export function ignoring(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof KubeError && codes.includes(error.code)) return undefined;
    throw error;
  };
}

const builtIn: Record<string, string[]> = {
  v1: ['Namespace', 'Secret', 'ConfigMap', 'Event', 'Node', 'Pod', 'Service', 'ServiceAccount'],
  'apps/v1': ['DaemonSet', 'Deployment', 'ReplicaSet', 'StatefulSet'],
  'policy/v1': ['PodDisruptionBudget'],
  'coordination.k8s.io/v1': ['Lease'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'rbac.authorization.k8s.io/v1': ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'],
  'admissionregistration.k8s.io/v1': ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
};

function plural(kind: string): string {
  return `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`;
}

/** A plain client that shares no code with the manager under test. */
export class Kube {
  /** The version to use for each kind; installing a CRD adds to it. */
  readonly versions = new Map(
    Object.entries(builtIn).flatMap(([version, kinds]) => kinds.map((kind) => [kind, version] as const)),
  );
  readonly #url: string;
  readonly #token: string;
  readonly #agent: Agent;

  constructor(url: string, ca: string, token: string) {
    this.#url = url;
    this.#token = token;
    this.#agent = new Agent({ connect: { ca }, bodyTimeout: 0 });
  }

  get(object: Ref): Promise<KubeObject> {
    return this.#json('GET', this.path(object));
  }

  /** Like `get`, but gives `undefined` for an object that does not exist. */
  find(object: Ref): Promise<KubeObject | undefined> {
    return this.get(object).catch(ignoring(404));
  }

  async list(kind: string, namespace?: string, labelSelector = ''): Promise<KubeObject[]> {
    return (await this.snapshot(kind, namespace, labelSelector)).items;
  }

  async snapshot(kind: string, namespace?: string, labels = ''): Promise<{ items: KubeObject[]; version: string }> {
    const list = await this.#json(
      'GET',
      `${this.#collection(kind, namespace)}?labelSelector=${encodeURIComponent(labels)}`,
    );
    const items = (list.items as KubeObject[]).map((item) => ({ ...item, kind, apiVersion: list.apiVersion }));
    return { items, version: list.metadata.resourceVersion ?? '' };
  }

  /** Unknown fields are refused, as with kubectl. */
  create(object: KubeObject, { dryRun = false } = {}): Promise<KubeObject> {
    const path = this.#collection(object.kind, object.metadata.namespace, object.apiVersion);
    return this.#json('POST', `${path}?fieldValidation=Strict${dryRun ? '&dryRun=All' : ''}`, object);
  }

  /** Server-side apply. */
  apply(object: KubeObject, fieldManager = 'user'): Promise<KubeObject> {
    const path = `${this.path(object)}?force=true&fieldManager=${fieldManager}`;
    return this.#json('PATCH', path, object, 'application/apply-patch+yaml');
  }

  /** A JSON merge patch: null removes a field. */
  patch(object: Ref, patch: Tree, subresource = ''): Promise<KubeObject> {
    const path = `${this.path(object)}${subresource && `/${subresource}`}?fieldValidation=Strict`;
    return this.#json('PATCH', path, patch, 'application/merge-patch+json');
  }

  patchStatus(object: Ref, status: Tree | null): Promise<KubeObject> {
    return this.patch(object, { status }, 'status');
  }

  /** Asks for deletion, and tells whether the object existed. */
  async delete(object: Ref): Promise<boolean> {
    return (await this.send('DELETE', this.path(object)).catch(ignoring(404))) !== undefined;
  }

  async *watch(
    kind: string,
    version: string,
    signal: AbortSignal,
  ): AsyncGenerator<{ type: string; object: KubeObject }> {
    const path = `${this.#collection(kind)}?watch=true&resourceVersion=${version}`;
    const { body } = await this.#request('GET', path, { signal });
    for await (const line of createInterface({ input: body })) {
      const event = JSON.parse(line) as { type?: string; object: KubeObject };
      if (event.type === undefined || event.type === 'ERROR') return;
      yield { type: event.type, object: event.object };
    }
  }

  path({ kind, apiVersion, metadata }: Ref): string {
    return `${this.#collection(kind, metadata.namespace, apiVersion)}/${metadata.name}`;
  }

  /** Any request; returns the reply's text. */
  async send(method: string, path: string, content?: Tree, type = 'application/json'): Promise<string> {
    const { statusCode, body } = await this.#request(method, path, { body: JSON.stringify(content), type });
    const reply = await body.text();
    if (statusCode < 300) return reply;
    const message = reply.startsWith('{') ? text(JSON.parse(reply) as Tree, 'message') : reply;
    throw new KubeError(statusCode, `${method} ${path}: ${message}`);
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #json(method: string, path: string, content?: Tree, type?: string): Promise<KubeObject> {
    return JSON.parse(await this.send(method, path, content, type)) as KubeObject;
  }

  #request(
    method: string,
    path: string,
    { type, ...rest }: { type?: string; body?: string; signal?: AbortSignal },
  ): Promise<Dispatcher.ResponseData> {
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': type, 'user-agent': 'sandbox' };
    return request(this.#url + path, { method, headers, dispatcher: this.#agent, ...rest });
  }

  #collection(kind: string, namespace?: string, apiVersion = this.versions.get(kind)): string {
    if (!apiVersion) throw new Error(`No CRD for ${kind} is installed`);
    const root = apiVersion === 'v1' ? '/api' : '/apis';
    return `${root}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural(kind)}`;
  }
}
