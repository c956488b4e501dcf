// How large a spec may be. The webhooks refuse a larger one, and the controllers leave one alone that is stored already.
export const maxEntries = 1000;
export const maxValues = 50_000;
export const maxDepth = 64;

// Exempt from `maxEntries`: `providerIDList` grows with the pool, and the others are free-form data.
const longFields = new Set(['providerIDList', 'config', 'baseRuntimeSpec']);

export interface Excess {
  path: string;
  message: string;
}

/** The first limit that the spec exceeds. The check stops there, so a huge spec costs no more. */
export function excessOf(spec: unknown): Excess | undefined {
  let values = 0;
  function visit(value: unknown, path: string, depth: number, mayBeLong: boolean): Excess | undefined {
    if (typeof value !== 'object' || value === null) return undefined;
    const keys = Array.isArray(value) ? undefined : Object.keys(value);
    const { length } = keys ?? (value as unknown[]);
    values += length;
    if (length > maxEntries && !mayBeLong) return { path, message: `must have at most ${maxEntries} entries` };
    if (values > maxValues) return { path: 'spec', message: `must have at most ${maxValues} values in all` };
    if (depth > maxDepth) return { path: 'spec', message: `must be nested at most ${maxDepth} levels deep` };
    for (const key of keys ?? (value as unknown[]).keys()) {
      const child = (value as Record<string, unknown>)[key];
      if (typeof child !== 'object') continue;
      const childPath = keys ? `${path}.${key}` : `${path}[${key}]`;
      const excess = visit(child, childPath, depth + 1, mayBeLong || longFields.has(String(key)));
      if (excess) return excess;
    }
    return undefined;
  }
  return visit(spec, 'spec', 1, false);
}
