import { z } from 'zod';

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
}

function leaves({ properties, items }: Schema, path: string[]): string[] {
  if (items) return leaves(items, path);
  if (!properties) return [path.join('.')];
  return Object.entries(properties).flatMap(([name, field]) => leaves(field, [...path, name]));
}

/** The paths of a schema's fields, such as `rootVolume.size`. A list's items count as the list. */
function schemaFields(schema: z.ZodType): string[] {
  return leaves(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }) as Schema, []);
}

function valuePaths(value: unknown, path: string[]): string[] {
  if (Array.isArray(value)) return [path.join('.'), ...value.flatMap((item) => valuePaths(item, path))];
  const entries = typeof value === 'object' && value ? Object.entries(value) : [];
  return [path.join('.'), ...entries.flatMap(([name, field]) => valuePaths(field, [...path, name]))];
}

/**
 * The fields of a schema that none of the tested specs sets. `elsewhere` names the fields, or whole blocks, whose
 * effect other tests assert; a name that the schema does not have is an error.
 */
export function untestedFields(schema: z.ZodType, specs: unknown[], elsewhere: string[] = []): string[] {
  const fields = schemaFields(schema);
  const covers = (name: string, field: string): boolean => field === name || field.startsWith(`${name}.`);
  const unknown = elsewhere.filter((name) => !fields.some((field) => covers(name, field)));
  if (unknown.length > 0) throw new Error(`The schema has no ${unknown.join(', ')}`);
  const tested = new Set(specs.flatMap((spec) => valuePaths(spec, [])));
  return fields.filter((field) => !tested.has(field) && !elsewhere.some((name) => covers(name, field)));
}
