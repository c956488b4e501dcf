import { isDeepStrictEqual } from 'node:util';
import { capaLastAppliedPrefix } from '../../api/annotations.ts';
import type { AWSMachine } from '../../api/awsmachine.ts';

type Entries = Record<string, unknown>;

/** One of CAPA's annotations that list what was applied, and so may be removed again. It holds a JSON object. */
class LastApplied {
  readonly #annotation: string;

  constructor(annotation: string) {
    this.#annotation = annotation;
  }

  keys(object: AWSMachine): string[] {
    return Object.keys(this.#read(object));
  }

  /** Call it before applying the entries, so that they are known to be ours even if the pass dies halfway. */
  add(object: AWSMachine, entries: Entries): void {
    this.set(object, { ...this.#read(object), ...entries });
  }

  set(object: AWSMachine, entries: Entries): void {
    if (isDeepStrictEqual(entries, this.#read(object))) return;
    (object.metadata.annotations ??= {})[this.#annotation] = JSON.stringify(entries);
  }

  #read({ metadata }: AWSMachine): Entries {
    try {
      return { ...(JSON.parse(metadata.annotations?.[this.#annotation] ?? '{}') as Entries) };
    } catch {
      // A damaged list only means that nothing is removed.
      return {};
    }
  }
}

export const appliedTags = new LastApplied(`${capaLastAppliedPrefix}tags`);
export const appliedGroups = new LastApplied(`${capaLastAppliedPrefix}security-groups`);

export function groupEntries(ids: string[]): Entries {
  return Object.fromEntries(ids.map((id) => [id, {}]));
}
