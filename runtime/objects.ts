export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

/** Names one object. An object's `metadata` is a valid reference. */
export interface ObjectRef {
  namespace?: string;
  name: string;
}

/** Where the API server keeps one kind of object. */
export interface ResourceType<T = KubeObject> {
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Never set: it only carries the object's type. */
  readonly object?: T;
}

export function apiVersionOf({ group, version }: ResourceType<unknown>): string {
  return group ? `${group}/${version}` : version;
}

/** The key of an object in caches and queues: "namespace/name", or "name" without a namespace. */
export function keyOf({ metadata: { namespace, name } }: { metadata: ObjectRef }): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function refOf(key: string): ObjectRef {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export interface Secret extends KubeObject {
  type?: string;
  /** Values are base64. */
  data?: Record<string, string>;
}

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

/** `apiVersion` is as in a manifest, such as `v1` or `apps/v1`. */
export function resourceType<T = KubeObject>(
  apiVersion: string,
  kind: string,
  { namespaced = true } = {},
): ResourceType<T> {
  const [version = '', group = ''] = apiVersion.split('/').reverse();
  return { group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

export const secrets = resourceType<Secret>('v1', 'Secret');
export const configMaps = resourceType<ConfigMap>('v1', 'ConfigMap');
export const namespaces = resourceType('v1', 'Namespace', { namespaced: false });
