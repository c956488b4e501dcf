import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { crds } from '../api/crds.ts';
import { crdOf, schemaOf } from './generate/crd.ts';
import { generatedFiles, generatedFolders } from './generate/files.ts';
import { toYaml } from './generate/yaml.ts';

// Test files share their modules, and others declare conditions and journal entries of their own.
vi.hoisted(() => vi.resetModules());

const root = dirname(import.meta.dirname);
const files = generatedFiles();

function undescribed(schema, path) {
  const element = schema.items ?? schema.additionalProperties;
  if (element) return undescribed(element, path);
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => [
    ...(field.description ? [] : [`${path}.${name}`]),
    ...undescribed(field, `${path}.${name}`),
  ]);
}

describe('generated files', () => {
  it('are current; if not, run `make generate`', () => {
    const present = generatedFolders
      .flatMap((folder) => readdirSync(join(root, folder), { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map((entry) => relative(root, join(entry.parentPath, entry.name)));
    expect(present.filter((path) => !files.has(path))).toEqual([]);
    const stale = [...files].filter(([path, content]) => readFileSync(join(root, path), 'utf8') !== content);
    expect(stale.map(([path]) => path)).toEqual([]);
  });

  it('link only to sections that exist', () => {
    const pages = [...files].filter(([path]) => path.endsWith('.md'));
    const links = pages.flatMap(([, text]) => [...text.matchAll(/\]\((\w+\.md)#(\w+)\)/g)]);
    expect(links.length).toBeGreaterThan(100);
    for (const [, page, anchor] of links) {
      const headings = [...files.get(`docs/reference/${page}`).matchAll(/^## (.*)/gm)];
      expect(headings.map(([, title]) => title.toLowerCase().replaceAll('.', ''))).toContain(anchor);
    }
  });

  it('keep strings that YAML 1.1 would read as something else', () => {
    const value = { enum: ['on', 'no', 'y', '3.0', '-1', '', '0640', '1_000', '1:30'] };
    expect(parse(toYaml(value), { version: '1.1' })).toEqual(value);
  });
});

describe.each(crds)('the CRD of $resource.kind', (kind) => {
  it('describes every field', () => {
    expect(undescribed(schemaOf(kind), '')).toEqual(['.metadata']);
  });

  it('fits the annotation that client-side apply keeps it in', () => {
    expect(Buffer.byteLength(JSON.stringify(crdOf(kind)))).toBeLessThan(250 * 1024);
  });
});
