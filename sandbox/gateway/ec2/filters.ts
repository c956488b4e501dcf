import { text, texts, trees, type Tree } from '../../tree.ts';
import { AwsError } from '../errors.ts';
import { matcher } from '../wildcards.ts';
import { infoOf, tagsOf, type Ec2Kind } from './kinds.ts';

const maxValues = 200;
const maxValueLength = 255;

function camelCase(name: string): string {
  return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

function reader(kind: Ec2Kind, name: string): (item: Tree) => string[] {
  if (name === 'tag-key') return (item) => texts(item, 'tagSet.key');
  if (name === 'tag-value') return (item) => texts(item, 'tagSet.value');
  if (name.startsWith('tag:')) return (item) => [tagsOf(item)[name.slice(4)] ?? []].flat();
  const { id, filters } = infoOf(kind);
  const known = filters.split(/\s+/).map((entry) => entry.split('='));
  const entry = camelCase(name) === id ? [name] : known.find(([each]) => each === name);
  if (!entry) throw new AwsError('InvalidParameterValue', `The filter '${name}' is invalid`);
  const path = entry[1] ?? camelCase(name);
  const paths = [...new Set([path, path.replace('.', 'Set.')])];
  return (item) => paths.flatMap((each) => texts(item, each));
}

export function checkFilterLimits(params: Tree): void {
  const given = texts(params, 'Filter.Value');
  if (given.length > maxValues) {
    throw new AwsError(
      'FilterLimitExceeded',
      `The maximum number of filter values specified on a single call is ${maxValues}`,
    );
  }
  if (given.some((value) => value.length > maxValueLength)) {
    throw new AwsError('FilterLimitExceeded', `The maximum length for a filter value is ${maxValueLength} characters`);
  }
}

/** An item passes if every filter has a value that matches. */
export function compileFilters(kind: Ec2Kind, params: Tree): (item: Tree) => boolean {
  const tests = trees(params, 'Filter').map((filter) => {
    const read = reader(kind, text(filter, 'Name') ?? '');
    const matches = matcher([filter.Value ?? []].flat() as string[]);
    return (item: Tree) => read(item).some(matches);
  });
  return (item) => tests.every((test) => test(item));
}
