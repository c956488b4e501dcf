// Which of the objects in a bucket are one cluster's.
import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import type { BucketScope } from './bucket-state.ts';
import { clusterSuffix, keyPrefixes, suffixIn } from './keys.ts';
import { headObject, listObjects } from './objects.ts';

type ClusterBucket = Pick<BucketScope, 'spec' | 'cluster'>;

/** The keys of every cluster's bootstrap data. */
export async function bootstrapKeys(aws: Aws, { spec }: BucketScope): Promise<string[]> {
  const listings = Object.values(keyPrefixes).map((prefix) => unless(listObjects(aws, spec, prefix), 'denied'));
  return (await Promise.all(listings)).flatMap((listing) => listing ?? []);
}

/** Of the keys that name no cluster, those whose metadata names this one. CAPA's objects have no metadata. */
export async function olderKeys(
  aws: Aws,
  { spec, cluster }: ClusterBucket,
  keys: string[],
  { withCapas }: { withCapas: boolean },
): Promise<string[]> {
  const older = keys.filter((key) => !suffixIn(key));
  const heads = await Promise.all(older.map((key) => unless(headObject(aws, spec, key), 'denied')));
  return older.filter((_, index) => {
    const head = heads[index];
    return head !== undefined && (head.cluster ? head.cluster === cluster : withCapas);
  });
}

export async function clusterKeys(
  aws: Aws,
  scope: ClusterBucket,
  keys: string[],
  options: { withCapas: boolean },
): Promise<string[]> {
  const named = keys.filter((key) => suffixIn(key) === clusterSuffix(scope.cluster));
  return [...named, ...(await olderKeys(aws, scope, keys, options))];
}
