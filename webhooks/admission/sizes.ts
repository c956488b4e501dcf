import type { Field } from './field.ts';

export const maxEntries = 1000;

// The controller writes the first, which grows with the pool. The others are opaque to us.
const unlimited = new Set(['providerIDList', 'config', 'baseRuntimeSpec']);

/** Refuses lists and maps past the limit. Returns whether all are within it, so that the other rules may run. */
export function checkSizes(field: Field<unknown>): boolean {
  if (typeof field.value !== 'object') return true;
  if (Object.keys(field.value ?? {}).length > maxEntries) {
    field.invalid(`must have at most ${maxEntries} entries`);
    return false;
  }
  return childrenOf(field).map(checkSizes).every(Boolean);
}

function childrenOf(field: Field<unknown>): Field<unknown>[] {
  if (Array.isArray(field.value)) return (field as Field<unknown[]>).items();
  const object = field as Field<Record<string, unknown>>;
  return Object.keys(object.value ?? {})
    .filter((key) => !unlimited.has(key))
    .map((key) => object.get(key));
}
