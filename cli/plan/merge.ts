import { type Fields, isFields } from '../../api/json.ts';

const lastAppliedAnnotation = 'kubectl.kubernetes.io/last-applied-configuration';

interface Stored {
  metadata: {
    annotations?: Record<string, string>;
    managedFields?: { operation?: string; manager?: string; subresource?: string; fieldsV1?: Fields }[];
  };
}

/** A JSON merge patch: null removes, and a list replaces. */
export function merged(base: unknown, patch: unknown): unknown {
  if (Array.isArray(patch)) return patch.map((item) => merged(undefined, item));
  if (!isFields(patch)) return patch;
  const result = new Map(Object.entries(isFields(base) ? base : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else if (value !== undefined) result.set(key, merged(result.get(key), value));
  }
  return Object.fromEntries(result);
}

/** Takes out what was applied before and is absent now. With `shared`, a block stays for the fields of others. */
function withoutDropped(live: Fields, before: Fields, now: Fields, shared: boolean): Fields {
  const entries = Object.entries(live).flatMap(([key, value]): [string, unknown][] => {
    const [was, is] = [before, now].map((fields) => (Object.hasOwn(fields, key) ? fields[key] : undefined));
    if (was === undefined) return [[key, value]];
    if (!isFields(value) || !isFields(was)) return is === undefined ? [] : [[key, value]];
    if (is === undefined && (!shared || Object.keys(was).length === 0)) return [];
    const rest = withoutDropped(value, was, isFields(is) ? is : {}, shared);
    return is === undefined && Object.keys(rest).length === 0 ? [] : [[key, rest]];
  });
  return Object.fromEntries(entries);
}

/** Turns the `f:name` tree of a managedFields entry into the shape of the object. */
function shapeOf(owned: Fields): Fields {
  const named = Object.entries(owned).filter(([key]) => key.startsWith('f:'));
  return Object.fromEntries(named.map(([key, value]) => [key.slice(2), shapeOf(isFields(value) ? value : {})]));
}

/** The live object as `kubectl apply`, client-side or server-side, would leave it. */
export function applied(live: Stored & Fields, wanted: Fields): Fields {
  const { annotations, managedFields = [] } = live.metadata;
  const lastApplied = annotations?.[lastAppliedAnnotation];
  // Cluster API's own controllers apply too, and keep their fields.
  const appliers = managedFields.filter(
    ({ operation, manager = '', subresource }) =>
      operation === 'Apply' && !subresource && !/^(capi-|capstan)/.test(manager),
  );
  const before = lastApplied
    ? (JSON.parse(lastApplied) as Fields)
    : (appliers.reduce<unknown>((all, { fieldsV1 = {} }) => merged(all, shapeOf(fieldsV1)), {}) as Fields);
  const { labels, annotations: appliedAnnotations } = isFields(before.metadata) ? before.metadata : ({} as Fields);
  const droppable = { spec: before.spec, data: before.data, metadata: { labels, annotations: appliedAnnotations } };
  const kept = { metadata: merged({ labels: {}, annotations: {} }, wanted.metadata) };
  return merged(withoutDropped(live, droppable, { ...wanted, ...kept }, !lastApplied), wanted) as Fields;
}
