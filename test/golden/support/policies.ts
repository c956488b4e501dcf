import { isDeepStrictEqual } from 'node:util';
import { matcher } from '../../../sandbox/gateway/wildcards.ts';
import { strings, texts, type Tree, trees } from '../../../sandbox/tree.ts';
import type { Site } from './site.ts';

/** The statements of all buckets' policies. */
export async function bucketStatements(site: Site): Promise<Tree[]> {
  const buckets = (await site.resources()).filter(({ kind }) => kind === 'bucket');
  const policies = buckets.map(({ id }) =>
    site.aws.s3.getBucketPolicy({ Bucket: id }).then(
      ({ Policy }) => JSON.parse(Policy),
      (error) => (error.name === 'NoSuchBucketPolicy' ? {} : Promise.reject(error)),
    ),
  );
  return trees(await Promise.all(policies), 'Statement');
}

function covers(wide: Tree, narrow: Tree): boolean {
  return (
    wide.Effect === narrow.Effect &&
    (!wide.Condition || isDeepStrictEqual(wide.Condition, narrow.Condition)) &&
    strings(narrow.Principal).every(matcher(strings(wide.Principal))) &&
    ['Action', 'Resource'].every((field) => texts(narrow, field).every(matcher(texts(wide, field))))
  );
}

/** The grants that are new or wider, and the denials that are gone or narrower. */
export function widenings(before: Tree[], after: Tree[]): Tree[] {
  const uncovered = (effect: string, statements: Tree[], by: Tree[]) =>
    statements.filter((each) => each.Effect === effect && !by.some((other) => covers(other, each)));
  return [...uncovered('Allow', after, before), ...uncovered('Deny', before, after)];
}
