import { text, texts, trees, type Tree } from '../tree.ts';
import { Copies } from './copies.ts';
import { AwsError } from './errors.ts';
import type { Exchange } from './model.ts';
import { page } from './paging.ts';
import type { Region } from './region.ts';

const maxNamed = 20;
const maxPage = 400;

export function checkNamed(params: Tree, parameter: string): void {
  if (texts(params, parameter).length <= maxNamed) return;
  throw new AwsError('ValidationError', `You cannot specify more than ${maxNamed} values for ${parameter}`);
}

export function checkName(name = ''): void {
  if (/^[a-z\d]([a-z\d-]{0,30}[a-z\d])?$/i.test(name)) return;
  throw new AwsError('ValidationError', `The name '${name}' must have 1 to 32 letters, digits or inner hyphens`);
}

export function elbCopies(region: Region, kind: 'LoadBalancer' | 'TargetGroup', store: string): Copies {
  return new Copies({
    fingerprints: (arns) => region.fingerprints('elbv2', store, arns),
    describe: async (arns) =>
      trees(await region.moto('elbv2', `Describe${kind}s`, { [`${kind}Arns`]: arns, PageSize: maxPage }), `${kind}s`),
    idOf: (item) => text(item, `${kind}Arn`) ?? '',
  });
}

/** The items whose `field` is named in the call's `parameter`; one unknown name fails the call. */
export function named(items: Tree[], field: string, params: Tree, parameter: string, code: string): Tree[] {
  if (!params[parameter]) return items;
  checkNamed(params, parameter);
  return texts(params, parameter).map((name) => {
    const item = items.find((each) => each[field] === name);
    if (!item) throw new AwsError(code, `'${name}' was not found`);
    return item;
  });
}

/** A reply with one page of `items` under `list`. */
export function elbPage(
  region: Region,
  { params, outside }: Exchange,
  list: string,
  items: Tree[],
  field: string,
): Tree {
  const asked = Number(text(params, 'PageSize') ?? maxPage);
  if (!(asked >= 1 && asked <= maxPage)) throw new AwsError('ValidationError', `PageSize must be 1 to ${maxPage}`);
  const listsAll = Object.keys(params).every((key) => key === 'Marker' || key === 'PageSize');
  const size = outside || !listsAll ? asked : Math.min(asked, region.settings.pageSize);
  const found = page(items, (item) => text(item, field) ?? '', size, text(params, 'Marker'));
  return { [list]: found.items, NextMarker: found.token };
}
