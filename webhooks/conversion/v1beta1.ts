// Opens objects that etcd still holds as v1beta1. Both functions change the object in place.
import { type Fields, isFields } from '../../api/json.ts';
import { type Convertible, takeAnnotation } from './object.ts';
import { type FieldTable, v1beta1Changes } from './v1beta1-changes.ts';

/** Where CAPA kept a copy of the v1beta2 object when it converted one downwards. */
export const conversionDataAnnotation = 'cluster.x-k8s.io/conversion-data';

type Pair = [holder: Fields, saved: Fields | undefined];

/** Each object at `path`, with its counterpart in the saved copy. List items pair up by id, or else by position. */
function pairsAt(value: unknown, saved: unknown, path: string[]): Pair[] {
  if (Array.isArray(value)) {
    const savedItems = Array.isArray(saved) ? saved.filter(isFields) : [];
    const byKey = new Map(savedItems.map((item, index) => [item.id || index, item]));
    return value.filter(isFields).flatMap((item, index) => pairsAt(item, byKey.get(item.id || index), path));
  }
  if (!isFields(value)) return [];
  const counterpart = isFields(saved) ? saved : undefined;
  const [step, ...rest] = path;
  if (step === undefined) return [[value, counterpart]];
  return (step === '*' ? Object.keys(value) : [step]).flatMap((key) => pairsAt(value[key], counterpart?.[key], rest));
}

function fieldsIn(table: FieldTable | undefined, object: Fields, saved?: Fields): [...Pair, name: string][] {
  return Object.entries(table ?? {}).flatMap(([path, names]) =>
    pairsAt(object, saved, path.split('.')).flatMap((pair) => names.map((name): [...Pair, string] => [...pair, name])),
  );
}

function move(object: Fields, from: string, to: string): void {
  const [source, target] = [from.split('.'), to.split('.')];
  const [oldName = '', newName = ''] = [source.pop(), target.pop()];
  const holder = pairsAt(object, undefined, source)[0]?.[0];
  if (holder?.[oldName] === undefined) return;
  target.reduce((parent, step) => (parent[step] ??= {}) as Fields, object)[newName] = holder[oldName];
  delete holder[oldName];
}

/** v1beta1 let a subnet that was yet to be created go without an id; v1beta2 needs one as the key of the list. */
function nameSubnets(object: Fields): void {
  for (const spec of [['spec'], ['spec', 'template', 'spec']]) {
    pairsAt(object, undefined, [...spec, 'network', 'subnets']).forEach(([subnet], index) => {
      subnet.id ||= `${subnet.isPublic === true ? 'public' : 'private'}-subnet-${index}`;
    });
  }
}

export function fromV1beta1(object: Convertible): void {
  const { added, removed, moved } = v1beta1Changes[object.kind] ?? {};
  // Only what v1beta1 lacks comes from the copy, which is older than any edit made through v1beta1.
  for (const [holder, saved, name] of fieldsIn(added, object, takeAnnotation(object, conversionDataAnnotation))) {
    if (saved?.[name] != null) holder[name] = saved[name];
  }
  for (const [holder, , name] of fieldsIn(removed, object)) delete holder[name];
  if (moved) move(object, ...moved);
  nameSubnets(object);
}

/**
 * The API server asks for this only to track the fields of managers that last wrote v1beta1. That version's schema
 * keeps unknown fields, so the newer ones simply stay.
 */
export function toV1beta1(object: Convertible): void {
  const { moved } = v1beta1Changes[object.kind] ?? {};
  if (moved) move(object, moved[1], moved[0]);
}
