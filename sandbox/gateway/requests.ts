import type { HttpRequest, Moto, Route } from '../processes/moto.ts';
import { isTree, text, type Tree, type Value } from '../tree.ts';
import { AwsError } from './errors.ts';
import { serviceOf, services, type ServiceName } from './services.ts';

/** What a request asks for, whatever its protocol. */
export interface Operation {
  service: ServiceName;
  action: string;
  /** Under their names on the wire: `Filter.1.Value.2` is `Filter[0].Value[1]`. REST adds path and query parameters. */
  params: Tree;
}

function listify(node: Value): Value {
  if (!isTree(node)) return node;
  const entries = Object.entries(node).map(([key, value]) => [key, listify(value)] as const);
  return /^\d+$/.test(entries[0]?.[0] ?? '') ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

export function parseForm(form: Iterable<[string, string]>): Tree {
  const root = Object.create(null) as Tree;
  for (const [name, value] of form) {
    const path = name.split('.').filter((key) => key !== 'member');
    const leaf = path.pop() ?? '';
    let node = root;
    for (const key of path) node = isTree(node[key]) ? node[key] : (node[key] = Object.create(null) as Tree);
    node[leaf] = value;
  }
  return listify(root) as Tree;
}

export function formFields(value: Value, member: string, name = ''): [string, string][] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value))
    return value.flatMap((each, index) => formFields(each, member, `${name}${member}.${index + 1}`));
  if (!isTree(value)) return [[name, String(value)]];
  return Object.entries(value).flatMap(([key, each]) => formFields(each, member, name ? `${name}.${key}` : key));
}

function parseJson(body: Buffer): Tree {
  return body.length > 0 ? (JSON.parse(body.toString()) as Tree) : {};
}

/** The route that fits with the most required parameters, and the values in its path. */
function matchRoute(routes: Route[], request: HttpRequest, url: URL): { action: string; labels: Tree } | undefined {
  const matches = routes.flatMap(({ action, method, uri, needs }) => {
    const [path = '', query] = uri.split('?');
    const required = [...new URLSearchParams(query).keys(), ...needs];
    const given = (name: string): boolean => url.searchParams.has(name) || name.toLowerCase() in request.headers;
    const differs = [...new URLSearchParams(query)].some(
      ([name, value]) => value && url.searchParams.get(name) !== value,
    );
    if (method !== request.method || !required.every(given) || differs) return [];
    const pattern = path
      .replace(/\/$/, '')
      .replace(/\{(\w+)\+\}/g, '(?<$1>.+)')
      .replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
    const match = new RegExp(`^${pattern}/?$`).exec(url.pathname);
    const labels = Object.entries(match?.groups ?? {}).map(
      ([name, value]) => [name, decodeURIComponent(value)] as const,
    );
    return match ? [{ action, labels: Object.fromEntries(labels), rank: required.length }] : [];
  });
  return matches.sort((a, b) => b.rank - a.rank)[0];
}

/** The access key, region and signing name of a request. Unsigned ones are taken as anonymous S3 requests. */
export function credentialOf({ headers, url }: HttpRequest): { accessKey: string; region: string; signedAs: string } {
  const presigned = new URLSearchParams(url.split('?')[1]).get('X-Amz-Credential');
  const scope = /Credential=([^,]+)/.exec(headers.authorization ?? '')?.[1] ?? presigned;
  const [accessKey = '', , region = 'us-east-1', signedAs = 's3'] = scope?.split('/') ?? [];
  return { accessKey, region, signedAs };
}

export async function parseRequest(request: HttpRequest, signedAs: string, moto: Moto): Promise<Operation> {
  const url = new URL(request.url, 'http://localhost');
  const candidates = (Object.keys(services) as ServiceName[]).filter((name) => serviceOf(name).signedAs === signedAs);
  const [service] = candidates;
  if (!service) throw new AwsError('UnknownService', `The sandbox does not serve ${signedAs}`);
  const { protocol, backend } = serviceOf(service);
  if (protocol === 'json') {
    return { service, action: request.headers['x-amz-target']?.split('.')[1] ?? '', params: parseJson(request.body) };
  }
  if (protocol === 'ec2' || protocol === 'query') {
    const { Action, Version, ...params } = parseForm([
      ...url.searchParams,
      ...new URLSearchParams(request.body.toString()),
    ]);
    const versioned = candidates.find((name) => serviceOf(name).version === Version);
    return { service: versioned ?? service, action: text({ Action }, 'Action') ?? '', params };
  }
  const route = matchRoute(await moto.routes(backend), request, url);
  if (!route) throw new AwsError('UnknownOperationException', `No action has ${request.method} ${url.pathname}`, 404);
  const query = [...url.searchParams.keys()].map((key) => {
    const all = url.searchParams.getAll(key);
    return [key, all.length > 1 ? all : all[0]] as const;
  });
  const body = protocol === 'rest-json' ? parseJson(request.body) : {};
  return { service, action: route.action, params: { ...Object.fromEntries(query), ...body, ...route.labels } };
}

function restRequest({ method, uri }: Route, params: Tree): Pick<HttpRequest, 'method' | 'url'> & { content: string } {
  const rest = { ...params };
  const path = uri.replace(/\{(\w+)(\+?)\}/g, (_, name: string, greedy: string) => {
    delete rest[name];
    return (greedy ? encodeURI : encodeURIComponent)(text(params, name) ?? '');
  });
  if (method === 'POST' || method === 'PUT') return { method, url: path, content: JSON.stringify(rest) };
  const query = new URLSearchParams(
    formFields(rest, '').map(([key, value]): [string, string] => [key.replace(/\.\d+$/, ''), value]),
  );
  return { method, url: `${path}${path.includes('?') ? '&' : '?'}${query.toString()}`, content: '' };
}

/** The reverse of `parseRequest`, without a signature. S3 bodies cannot be expressed. */
export async function buildRequest({ service, action, params }: Operation, moto: Moto): Promise<HttpRequest> {
  const { protocol, version, backend } = serviceOf(service);
  if (protocol === 'json') {
    const headers = { 'content-type': 'application/x-amz-json-1.1', 'x-amz-target': `${version}.${action}` };
    return { method: 'POST', url: '/', headers, body: Buffer.from(JSON.stringify(params)) };
  }
  if (protocol === 'ec2' || protocol === 'query') {
    const fields = formFields({ Action: action, Version: version, ...params }, protocol === 'ec2' ? '' : '.member');
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return { method: 'POST', url: '/', headers, body: Buffer.from(new URLSearchParams(fields).toString()) };
  }
  const route = (await moto.routes(backend)).find((each) => each.action === action);
  if (!route) throw new Error(`${service} has no action ${action}`);
  const { content, ...target } = restRequest(route, params);
  return {
    ...target,
    headers: { 'content-type': 'application/json' },
    body: Buffer.from(service === 's3' ? '' : content),
  };
}
