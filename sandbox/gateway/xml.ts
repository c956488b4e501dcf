import { XMLParser } from 'fast-xml-parser';
import { isTree, type Tree, type Value } from '../tree.ts';

const parser = new XMLParser({
  parseTagValue: false,
  trimValues: false,
  ignoreDeclaration: true,
  htmlEntities: true,
  processEntities: { enabled: true, maxTotalExpansions: Infinity, maxExpandedLength: Infinity },
});

function simplify(node: Value): Value {
  if (typeof node === 'string') return /^\s*\n\s*$/.test(node) ? '' : node;
  if (Array.isArray(node)) return node.map(simplify);
  if (!isTree(node)) return node;
  const members = node.item ?? node.member;
  if (members !== undefined) return [members].flat().map(simplify);
  return Object.fromEntries(
    Object.entries(node).flatMap(([key, value]) => (key === '#text' ? [] : [[key, simplify(value)]])),
  );
}

/** The content of the root element. Lists of `<item>` or `<member>` become arrays, and every scalar is text. */
export function parseXml(xml: string): Tree {
  const root = Object.values(simplify(parser.parse(xml) as Tree) as Tree)[0];
  return isTree(root) ? root : {};
}

/** The reverse of `parseXml`. `entry` holds the repeated elements of a map. */
export function buildXml(name: string, value: Value, member = 'member'): string {
  if (value === undefined || value === null) return '';
  if (name === 'entry' && Array.isArray(value)) return value.map((each) => buildXml(name, each, member)).join('');
  let content = '';
  if (Array.isArray(value)) for (const each of value) content += buildXml(member, each, member);
  else if (isTree(value)) for (const key in value) content += buildXml(key, value[key], member);
  else content = String(value).replace(/[<>&\r]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<${name}>${content}</${name}>`;
}
