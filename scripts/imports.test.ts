import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const root = join(import.meta.dirname, '..');
const sourceFolders = ['api', 'runtime', 'cloud', 'workload', 'controllers', 'webhooks', 'cli'];

/** Type-only and dynamic imports count too: they tie files together for a reader as much as any other. */
function importsOf(file: string, text: string): string[] {
  const names = ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
  return names.filter((name) => name.startsWith('.')).map((name) => join(dirname(file), name));
}

/** At least one cycle for each set of files that import each other. */
function cyclesIn(texts: Map<string, string>): string[] {
  const visited = new Set<string>();
  function visit(file: string, path: string[]): string[] {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' > ')];
    if (visited.has(file)) return [];
    visited.add(file);
    return importsOf(file, texts.get(file) ?? '').flatMap((next) => visit(next, [...path, file]));
  }
  return [...texts.keys()].flatMap((file) => visit(file, []));
}

test('the source has no import cycle', () => {
  const files = sourceFolders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((file) => file.endsWith('.ts'));
  expect(files).toContain('cli/main.ts');
  expect(cyclesIn(new Map(files.map((file) => [file, readFileSync(join(root, file), 'utf8')])))).toEqual([]);
});

test('a cycle is found through type-only imports, dynamic imports and re-exports', () => {
  const texts = {
    'x/a.ts': "import type { B } from './b.ts';",
    'x/b.ts': "await import('../y/c.ts');",
    'y/c.ts': "export * from '../x/a.ts';",
  };
  expect(cyclesIn(new Map(Object.entries(texts)))).toEqual(['x/a.ts > x/b.ts > y/c.ts > x/a.ts']);
});
