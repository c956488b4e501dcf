// Evidence in AWS of who owns a bucket that has no owner tag. The journal is no proof that the cluster or CAPA created
// it, because anyone in the namespace can edit the journal.
import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import { singleLookup } from '../account/lookup.ts';
import { instancesByTagKey, isEnding } from '../instances/lookups.ts';
import { bindingIn, namespaceIn } from '../ownership/owner.ts';
import { clusterTag, type Tags } from '../tags.ts';
import { policies, statementsOf, suffixOf, tlsOnlySid } from './bucket-policy.ts';
import { clusterSuffix, suffixIn } from './keys.ts';
import { s3 } from './s3.ts';

/** One page is enough to tell, and a user's bucket can hold millions. */
const firstKeys = singleLookup(async (aws, Bucket): Promise<string[] | undefined> => {
  const page = await unless(s3(aws, 'ListObjectsV2', { Bucket }), 'denied', 'not-found');
  return page && (page.Contents ?? []).flatMap(({ Key }) => Key ?? []);
});

/** Whether a bucket can be one that the cluster created: it shows no trace of a user or of another cluster. */
export async function hasNoOtherUser(aws: Aws, bucket: string, cluster: string, tags: Tags): Promise<boolean> {
  const [keys, policy] = await Promise.all([aws.read(firstKeys, bucket), aws.read(policies, bucket)]);
  const statements = policy === 'unreadable' ? [] : statementsOf(policy);
  const suffix = clusterSuffix(cluster);
  const isBlank = Object.keys(tags).length === 0 && statements.length === 0;
  // Only a provider's own buckets get this statement, so someone has removed the tags of one.
  const hasLostTags = statements.some(({ Sid }) => Sid === tlsOnlySid);
  const grantsOthers = statements.some((each) => (suffixOf(each) ?? suffix) !== suffix);
  return (isBlank || hasLostTags) && !grantsOthers && !!keys?.every((key) => suffixIn(key) === suffix);
}

/** CAPA tags a bucket with a cluster's name alone. The instances that are still CAPA's show that cluster's namespace. */
export async function capaNamespaces(aws: Aws, clusterName: string): Promise<string[]> {
  const instances = await aws.read(instancesByTagKey, clusterTag(clusterName));
  return instances.flatMap((each) => (isEnding(each) || bindingIn(each.Tags) ? [] : (namespaceIn(each.Tags) ?? [])));
}
