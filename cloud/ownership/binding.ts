// The tag that binds an AWS resource to one Kubernetes object: `capstan:owner-id` = `<id>@<namespace>/<kind>/<name>`.
// Both parts share one tag, because a live resource may have no slot for a second.
import { sha256 } from '../digests.ts';

export const ownerIdTag = 'capstan:owner-id';

export interface Binding {
  /** Random. It tells the object from an earlier one of the same address, and from one in another management cluster. */
  id: string;
  /** `<namespace>/<kind>/<name>`. Format 1 has none. */
  address?: string;
  /** The object keeps CAPA's defaults. A backup without annotations has no other way to learn that. */
  capaDefaults?: boolean;
}

const capaMark = '+capa';
const maxNameLength = 96;

/** Leaves the address room in a tag's 256 characters, and cannot be mistaken for one. */
export function isValidOwnerId(id: string): boolean {
  return /^[\w-]{1,40}$/.test(id);
}

/** A long name ends in its hash, after a character that no Kubernetes name has. */
export function addressOf(kind: string, { namespace = '', name }: { namespace?: string; name: string }): string {
  const short =
    name.length <= maxNameLength ? name : `${name.slice(0, maxNameLength - 17)}=${sha256(name).slice(0, 16)}`;
  return `${namespace}/${kind}/${short}`;
}

export function namespaceOf(address: string): string {
  return address.split('/', 1)[0] ?? '';
}

export function formatBinding({ id, address, capaDefaults }: Binding): string {
  return address === undefined ? id : `${id}${capaDefaults ? capaMark : ''}@${address}`;
}

export function parseBinding(value: string): Binding {
  const at = value.lastIndexOf('@');
  if (at < 0) return { id: value };
  const capaDefaults = value.slice(0, at).endsWith(capaMark);
  return { id: value.slice(0, capaDefaults ? at - capaMark.length : at), address: value.slice(at + 1), capaDefaults };
}

/**
 * For instances that are launched together, and get their own tags only afterwards. It has no id, and keeps them from
 * other namespaces until then.
 */
export function reservationFor(address: string): string {
  return formatBinding({ id: '', address: namespaceOf(address) });
}
