import { createHash } from 'node:crypto';

export function sha256(data: Uint8Array | string): string {
  return createHash('sha256').update(data).digest('hex');
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Short, and blind to the order of keys and to undefined fields. */
export function digest(value: object): string {
  return sha256(JSON.stringify(value, sortKeys)).slice(0, 16);
}

/** A kubeadm token as the value of a `token` key or flag: in YAML, JSON, a command, or one of Ignition's data URLs. */
const joinToken = /([Tt]oken(?:[\s:="'\\]|%[0-9A-Fa-f]{2}){1,8})[a-z0-9]{6}\.[a-z0-9]{16}(?![a-z0-9.])/g;

/** Cluster API renders a pool's bootstrap data anew for each join token. This is what stays the same. */
export function withoutJoinTokens(bootstrapData: Buffer): string {
  return bootstrapData.toString('latin1').replace(joinToken, '$1');
}
