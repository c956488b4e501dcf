// Parses untrusted YAML as Kubernetes does. Time and memory stay proportional to the length of the text.
import * as yaml from 'js-yaml';

/** Kubernetes reads YAML 1.1, where `yes` is true, but leaves dates and times such as 12:30 as text. */
export const kubernetesSchema = yaml.FAILSAFE_SCHEMA.withTags(
  yaml.nullYaml11Tag,
  yaml.boolYaml11Tag,
  yaml.defineScalarTag(yaml.intYaml11Tag.tagName, {
    ...yaml.intYaml11Tag,
    resolve: (text, ...rest) => (text.includes(':') ? yaml.NOT_RESOLVED : yaml.intYaml11Tag.resolve(text, ...rest)),
  }),
  yaml.floatCoreTag,
  yaml.mergeTag,
);

const maxValues = 50_000;

/** The first document. Errors do not quote the text, which may hold credentials. */
export function readYaml(text: string, maxKiB: number): unknown {
  if (text.length > maxKiB * 1024) throw new Error(`the YAML is larger than ${maxKiB} KiB`);
  let value: unknown;
  try {
    [value] = yaml.loadAll(text, { schema: kubernetesSchema, maxAliases: 1000 });
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    // eslint-disable-next-line preserve-caught-error -- the cause holds the text
    throw new Error(`line ${(error.mark?.line ?? 0) + 1} is not valid YAML`);
  }
  return withoutAliases(value, { values: maxValues, characters: 2 * maxKiB * 1024 });
}

/** How much larger the expanded document may still grow. */
export interface Room {
  values: number;
  characters: number;
}

/** A copy with every alias expanded. It must fit in `room`, since a few nested aliases can stand for gigabytes. */
export function withoutAliases(aliased: unknown, room: Room): unknown {
  const json = JSON.stringify(aliased ?? null, function (this: unknown, key, value: unknown) {
    room.characters -= (Array.isArray(this) ? 0 : key.length) + (typeof value === 'string' ? value.length : 0);
    if (--room.values < 0 || room.characters < 0)
      throw new Error('the YAML holds too much, counting what its aliases stand for');
    return value;
  });
  return JSON.parse(json);
}
