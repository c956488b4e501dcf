/** Data whose shape the sandbox does not own: AWS parameters and replies, and Kubernetes specs. */
export type Value = string | number | boolean | null | undefined | Tree | Value[];
export interface Tree {
  [key: string]: Value;
}

export function isTree(value: Value): value is Tree {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Everything at a dotted path, looking through lists on the way. */
export function values(root: Value, path: string): Value[] {
  let found = Array.isArray(root) ? root : [root];
  // Loops, since flatMap is slow and every filter runs this for every resource.
  for (const key of path.split('.')) {
    const inner: Value[] = [];
    for (const value of found) {
      const each = isTree(value) ? value[key] : undefined;
      if (Array.isArray(each)) inner.push(...each);
      else if (each !== undefined && each !== null) inner.push(each);
    }
    found = inner;
  }
  return found;
}

export function trees(root: Value, path: string): Tree[] {
  return values(root, path).filter(isTree);
}

export function tree(root: Value, path: string): Tree | undefined {
  return trees(root, path)[0];
}

/** The scalars at a path as text. Empty ones are left out, since XML writes an empty list that way. */
export function texts(root: Value, path: string): string[] {
  return values(root, path)
    .filter((value) => typeof value !== 'object')
    .filter((value) => value !== '')
    .map(String);
}

export function text(root: Value, path: string): string | undefined {
  return texts(root, path)[0];
}

/** Every string anywhere in a value. */
export function strings(root: Value): string[] {
  if (typeof root === 'string') return [root];
  return typeof root === 'object' && root !== null ? Object.values(root).flatMap(strings) : [];
}

/** Like a JSON merge patch, except that `undefined` removes a key too. */
export function merge(base: Tree, patch: Tree): Tree {
  const result = { ...base };
  for (const [key, value] of Object.entries(patch)) {
    const old = base[key];
    if (value === undefined || value === null) delete result[key];
    else result[key] = isTree(value) ? merge(isTree(old) ? old : {}, value) : value;
  }
  return result;
}
