// What a golden file holds.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Resource } from '../../../sandbox/gateway/inventory.ts';
import type { KubeObject } from '../../../sandbox/kube/client.ts';
import type { AwsStep } from './aws-log.ts';

export interface Golden {
  /** Also the namespace. It starts with `settled`, `creating`, `rolling` or `deleting`. */
  name: string;
  account: string;
  region: string;
  /** When the manager was killed, in milliseconds since the epoch. */
  killedAt: number;
  objects: KubeObject[];
  /** What brings an empty account to that moment. */
  steps: AwsStep[];
  /** What the account held then. */
  resources: Resource[];
  /** The ids of those that the user made. */
  foreign: string[];
  /** What the recorded manager did when it was started again. */
  sequel: {
    census: Record<string, unknown>;
    writes: Record<string, number>;
    /** The ids of the resources that it removed. */
    removed: string[];
  };
}

/** A manager that never heard the reply to a delete waits out the consistency window, so these are opened after it. */
export const isDeleting = ({ name }: Pick<Golden, 'name'>) => name.startsWith('deleting');

const folder = (format: string) => join(import.meta.dirname, '..', format);

export function readGoldens(format: string): Golden[] {
  return readdirSync(folder(format)).map((file) => JSON.parse(readFileSync(join(folder(format), file), 'utf8')));
}

/** With one line for each object, step and resource: short, and still fit for grep. */
export function writeGolden(format: string, golden: Golden): void {
  const lines = (list: unknown[]) => `[\n${list.map((each) => JSON.stringify(each)).join(',\n')}\n]`;
  const fields = Object.entries(golden).map(
    ([key, value]) => `"${key}": ${typeof value[0] === 'object' ? lines(value) : JSON.stringify(value)}`,
  );
  writeFileSync(join(folder(format), `${golden.name}.json`), `{\n${fields.join(',\n')}\n}\n`);
}
