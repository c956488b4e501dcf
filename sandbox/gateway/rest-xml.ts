// For models that answer a REST-XML service themselves.
import { isTree, type Tree, type Value } from '../tree.ts';
import type { Exchange } from './model.ts';
import { buildXml, parseXml } from './xml.ts';

/** The content of the request's root element. */
export function xmlBody({ http }: Exchange): Tree {
  return parseXml(http?.body.toString() ?? '');
}

function element(name: string, value: Value): string {
  if (Array.isArray(value)) return value.map((each) => element(name, each)).join('');
  if (!isTree(value)) return buildXml(name, value);
  const children = Object.entries(value).map(([key, child]) => element(key, child));
  return `<${name}>${children.join('')}</${name}>`;
}

/** A result in which a list repeats its element. */
export function xmlResult(root: string, content: Tree, headers: Tree = {}): Tree {
  return { headers, body: Buffer.from(element(root, content)).toString('latin1') };
}
