import { apiVersionOf, type ObjectRef, type ResourceType } from './objects.ts';

export type Query = Record<string, string | number | boolean | undefined>;

export function collectionPath(type: ResourceType<unknown>, namespace?: string): string {
  const scope = type.namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${type.group ? '/apis' : '/api'}/${apiVersionOf(type)}${scope}/${type.plural}`;
}

export function objectPath(type: ResourceType<unknown>, { namespace, name }: ObjectRef, subresource?: string): string {
  if (type.namespaced && !namespace) throw new Error(`${type.kind} "${name}" needs a namespace`);
  return `${collectionPath(type, namespace)}/${segment(name)}${subresource ? `/${subresource}` : ''}`;
}

/** Names come from users' specs. As part of a URL, these would address the whole collection or another object. */
function segment(name: string): string {
  if (!name || name === '.' || name === '..' || name.includes('/')) throw new Error(`"${name}" is not a valid name`);
  return encodeURIComponent(name);
}

export function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(pairs.map(([name, value]): [string, string] => [name, String(value)]));
  return search.size > 0 ? `?${search.toString()}` : '';
}
