// The tag that binds an AWS resource to one Kubernetes object: `capstan:owner-id` = `<id>@<namespace>/<kind>/<name>`.
// The part after the `@` is called the object's address. Both share one tag, because an existing resource may have no
// room for a second. Format 1, which earlier releases wrote, has only the id.
import { sha256 } from '../digests.ts';

export const ownerIdTag = 'capstan:owner-id';

export interface Binding {
  /** Random. It tells the object apart from an earlier one of that name, or one in another management cluster. */
  id: string;
  /** `<namespace>/<kind>/<name>`. Format 1 has none. */
  address?: string;
  /** The object keeps CAPA's defaults. This is in the tag so that it survives a restore without annotations. */
  capaDefaults?: boolean;
}

const capaMark = '+capa';
const maxNameLength = 96;

/** An id must leave room for the address in a tag's 256 characters, and contain no separator. */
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
 * The tag value for instances that are launched in one batch and get their own tags afterwards. It names only the
 * namespace, which keeps objects in other namespaces from taking them meanwhile.
 */
export function reservationFor(address: string): string {
  return formatBinding({ id: '', address: namespaceOf(address) });
}
