// The field reference: one page per kind. A block of fields is described once, and linked to from then on.
import type { Crd } from '../../api/crds.ts';
import { schemaOf } from './crd.ts';
import type { Schema } from './openapi.ts';

const notice = '<!-- Written by `make generate` from api/; do not edit. -->';

const limits = {
  minimum: 'At least %.',
  maximum: 'At most %.',
  maxLength: 'At most % characters.',
  maxItems: 'At most % items.',
};

const code = (value: unknown): string => `\`${value === '' ? '""' : String(value)}\``;
const escape = (text: string): string => text.replace(/[\\*_<>|]/g, '\\$&');
const pageOf = (kind: Crd): string => `${kind.resource.kind.toLowerCase()}.md`;

/** What a field holds, below any lists and maps. */
function elementOf(schema: Schema): Schema {
  const inner = schema.items ?? schema.additionalProperties;
  return inner ? elementOf(inner) : schema;
}

function typeOf(schema: Schema, link: string | undefined): string {
  if (schema.items) return `list of ${typeOf(schema.items, link)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties, link)}`;
  return link ? `[object](${link})` : (schema.type ?? 'quantity');
}

function describe(field: Schema, isRequired: boolean): string {
  const choices = elementOf(field).enum;
  return [
    isRequired && '**Required.**',
    escape(field.description ?? ''),
    choices && `One of ${choices.map(code).join(', ')}.`,
    ...Object.entries(limits).map(([key, sentence]) => key in field && sentence.replace('%', String(field[key]))),
    field.default !== undefined && `Default: ${code(field.default)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Where each block of fields is described, by its content. */
type Links = Map<string, string>;

function sectionsOf(block: Schema, path: string, page: string, links: Links): string[] {
  const nested: [Schema, string][] = [];
  const rows = Object.entries(block.properties ?? {}).map(([name, field]) => {
    const element = elementOf(field);
    const content = element.properties && JSON.stringify([element.properties, element.required]);
    const fieldPath = path ? `${path}.${name}` : name;
    if (content && !links.has(content)) {
      links.set(content, `${page}#${fieldPath.toLowerCase().replaceAll('.', '')}`);
      nested.push([element, fieldPath]);
    }
    const type = typeOf(field, content && links.get(content));
    return `| ${code(name)} | ${type} | ${describe(field, block.required?.includes(name) ?? false)} |`;
  });
  return [
    ...(path ? [`## ${path}`] : []),
    ['| Field | Type | Meaning |', '| --- | --- | --- |', ...rows].join('\n'),
    ...nested.flatMap(([element, fieldPath]) => sectionsOf(element, fieldPath, page, links)),
  ];
}

function servedVersions({ resource }: Crd): string {
  const served = resource.versions.filter((version) => version !== 'v1beta1');
  return served.map((version) => code(`${resource.group}/${version}`)).join(' and ');
}

function kindPage(kind: Crd, links: Links): string[] {
  const { spec, status } = schemaOf(kind).properties ?? {};
  const scope = kind.resource.namespaced ? 'Namespaced' : 'Cluster-scoped';
  return [
    `# ${kind.resource.kind}`,
    kind.description,
    `${scope}, with the short name ${code(kind.shortName)}. Served as ${servedVersions(kind)}.`,
    ...sectionsOf({ properties: { ...(spec && { spec }), ...(status && { status }) } }, '', pageOf(kind), links),
  ];
}

function indexPage(kinds: Crd[]): string[] {
  const rows = kinds.map((kind) => `| [${kind.resource.kind}](${pageOf(kind)}) | ${kind.description} |`);
  return [
    '# Field reference',
    '`kubectl explain` shows the same text. A field that is "filled in" is written by Capstan when you leave it unset. ' +
      '[API versions](../api.md) explains the versions.',
    ['| Kind | What it is |', '| --- | --- |', ...rows].join('\n'),
  ];
}

/** The text of each page, by file name. */
export function referencePages(kinds: Crd[]): [string, string][] {
  const links: Links = new Map();
  const render = (blocks: string[]): string => `${[notice, ...blocks].join('\n\n')}\n`;
  return [
    ['README.md', render(indexPage(kinds))],
    ...kinds.map((kind): [string, string] => [pageOf(kind), render(kindPage(kind, links))]),
  ];
}
