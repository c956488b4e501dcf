import { createReadStream } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '../../runtime/errors.ts';
import type { KubeObject } from '../../runtime/objects.ts';
import { type Room, withoutAliases } from '../../runtime/yaml.ts';
import { type Fields, isFields } from '../../api/json.ts';
import { documentsIn } from './documents.ts';

export interface Manifest {
  /** `<file>:<line>`. */
  source: string;
  object: KubeObject & Fields & { apiVersion: string; kind: string };
}

const maxMiB = 16;
/** About twice what 16 MiB of real manifests hold. */
const maxValues = 1_500_000;

const newRoom = (): Room => ({ values: maxValues, characters: 2 * maxMiB * 2 ** 20 });

/** Reads files, or standard input for `-`, as kubectl does. */
export async function readManifests(files: string[]): Promise<Manifest[]> {
  const lists: Manifest[][] = [];
  const room = newRoom();
  let bytesLeft = maxMiB * 2 ** 20;
  for (const file of new Set(files)) {
    const name = file === '-' ? 'standard input' : file;
    const bytes = await readUpTo(file === '-' ? process.stdin : createReadStream(file), bytesLeft).catch(
      (error: unknown) => {
        throw new Error(`cannot read ${name}: ${messageOf(error)}`, { cause: error });
      },
    );
    bytesLeft -= bytes.length;
    // Files that were joined each bring their own byte order mark.
    lists.push(parseManifests(legacyHookDecode(bytes).replace(/^\uFEFF/gm, ''), name, room));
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

export function parseManifests(text: string, name: string, room = newRoom()): Manifest[] {
  if (text.includes('\uFFFD')) {
    const line = text.slice(0, text.indexOf('\uFFFD')).split('\n').length;
    throw new Error(`${name}:${line}: this is not UTF-8 text; save the file as UTF-8`);
  }
  const manifests: Manifest[] = [];
  for (const { line, value } of documentsIn(text, name)) {
    const source = `${name}:${line}`;
    for (const manifest of objectsIn(spelledOut(value, source, room), source)) manifests.push(manifest);
  }
  return manifests;
}

function spelledOut(value: unknown, source: string, room: Room): unknown {
  try {
    return withoutAliases(value, room);
  } catch (error) {
    throw new Error(`${source}: ${messageOf(error)}`, { cause: error });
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
