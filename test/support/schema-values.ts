import * as fc from 'fast-check';

/** Values that fit an OpenAPI schema, with any optional field left out. Text comes from `word`. */
export function valuesOf(schema, word, integer = fc.nat(100)) {
  const { enum: choices, properties, required = [], items, additionalProperties, type } = schema;
  const inner = (child) => valuesOf(child, word, integer);
  if (choices) return fc.constantFrom(...choices);
  if (properties) {
    const fields = Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, inner(field)]));
    return fc.record(fields, { requiredKeys: required });
  }
  if (additionalProperties) return fc.dictionary(word, inner(additionalProperties), { maxKeys: 3 });
  const keys = schema['x-kubernetes-list-map-keys'];
  if (keys) return fc.uniqueArray(inner(items), { maxLength: 3, selector: (item) => String(item[keys[0]]) });
  if (items) return fc.array(inner(items), { maxLength: 2 });
  return { boolean: fc.boolean(), integer, object: fc.constant({}) }[type] ?? word;
}
