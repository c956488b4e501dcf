import type { Tree } from '../tree.ts';

/** One page in the order of `key`, which is not the order of creation. The token is the last key of the page before. */
export function page(
  items: Tree[],
  key: (item: Tree) => string,
  size: number,
  token = '',
): { items: Tree[]; token?: string } {
  const after = Buffer.from(token, 'base64url').toString();
  const rest = items.filter((item) => key(item) > after).sort((a, b) => (key(a) < key(b) ? -1 : 1));
  const last = rest.length > size ? rest[size - 1] : undefined;
  return { items: rest.slice(0, size), token: last && Buffer.from(key(last)).toString('base64url') };
}
