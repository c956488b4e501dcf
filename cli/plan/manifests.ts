import { createReadStream } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { type Document, LineCounter, parseAllDocuments, type Tags, visit, isScalar } from 'yaml';
import { messageOf } from '../../runtime/errors.ts';
import type { KubeObject } from '../../runtime/objects.ts';
import { type Fields, isFields } from '../../webhooks/json.ts';

export interface Manifest {
  /** `<file>:<line>`. */
  source: string;
  object: KubeObject & Fields & { apiVersion: string; kind: string };
}

const maxMiB = 16;

/** Reads files, or standard input for `-`, as kubectl does. */
export async function readManifests(files: string[]): Promise<Manifest[]> {
  const lists: Manifest[][] = [];
  let room = maxMiB * 2 ** 20;
  for (const file of new Set(files)) {
    const name = file === '-' ? 'standard input' : file;
    const bytes = await readUpTo(file === '-' ? process.stdin : createReadStream(file), room).catch(
      (error: unknown) => {
        throw new Error(`cannot read ${name}: ${messageOf(error)}`, { cause: error });
      },
    );
    room -= bytes.length;
    // Files that were joined each bring their own byte order mark.
    lists.push(parseManifests(legacyHookDecode(bytes).replace(/^\uFEFF/gm, ''), name));
  }
  const manifests = lists.flat();
  if (files.length > 0 && manifests.length === 0) throw new Error('the manifests hold no object');
  return manifests;
}

async function readUpTo(stream: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > limit) throw new Error(`manifests may have ${maxMiB} MiB in all; plan fewer clusters at a time`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** kubectl reads YAML 1.1, where `yes` is true, but leaves dates and times as text. */
function withoutTimes(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === 'string' || !(tag.format === 'TIME' || tag.tag.endsWith(':timestamp')));
}

export function parseManifests(text: string, name: string): Manifest[] {
  if (text.includes('\uFFFD')) {
    const line = text.slice(0, text.indexOf('\uFFFD')).split('\n').length;
    throw new Error(`${name}:${line}: this is not UTF-8 text; save the file as UTF-8`);
  }
  const lineCounter = new LineCounter();
  const at = (offset = 0): string => `${name}:${lineCounter.linePos(offset).line}`;
  // Pretty errors quote the text, which may hold a Secret. The library's check for repeated keys takes quadratic time.
  const options = {
    version: '1.1',
    customTags: withoutTimes,
    prettyErrors: false,
    uniqueKeys: false,
    lineCounter,
  } as const;
  return parseAllDocuments(text, options).flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new Error(`${at(error.pos[0])}: this is not valid YAML: ${error.message}`);
    refuseRepeatedKeys(document, at);
    const source = at(document.contents?.range[0]);
    return objectsIn(toValue(document, source), source);
  });
}

/** Two objects that lack a `---` between them would otherwise read as the second alone. */
function refuseRepeatedKeys(document: Document, at: (offset?: number) => string): void {
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((item) => item.key).filter(isScalar)) {
        if (seen.has(key.value))
          throw new Error(`${at(key.range?.[0])}: the key "${key.source}" is given twice; is a --- missing?`);
        seen.add(key.value);
      }
    },
  });
}

function toValue(document: Document, source: string): unknown {
  try {
    return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 10_000 }) ?? null));
  } catch (error) {
    throw new Error(`${source}: this is not valid YAML: ${messageOf(error)}`, { cause: error });
  }
}

function objectsIn(value: unknown, source: string): Manifest[] {
  if (value === null) return [];
  const { apiVersion, kind, metadata, items } = isFields(value) ? value : ({} as Fields);
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') {
    throw new Error(`${source}: this is not a Kubernetes object: it needs an apiVersion and a kind`);
  }
  if (kind.endsWith('List') && items !== undefined) return [items].flat().flatMap((item) => objectsIn(item, source));
  const name = isFields(metadata) ? metadata.name : undefined;
  if (typeof name !== 'string' || !name) throw new Error(`${source}: this ${kind} needs a metadata.name that is text`);
  if (name.includes('${')) {
    throw new Error(`${source}: the name ${name} holds a variable; fill it in with "clusterctl generate yaml" first`);
  }
  return [{ source, object: value as Manifest['object'] }];
}
