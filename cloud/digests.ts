import { createHash } from 'node:crypto';

export function sha256(...parts: (Uint8Array | string)[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Short, and blind to the order of keys and to undefined fields. */
export function digest(value: object): string {
  return sha256(JSON.stringify(value, sortKeys)).slice(0, 16);
}
