import type { S3Bucket } from '../../api/awscluster.ts';
import type { Aws } from '../account/aws.ts';
import { isAwsError, unless } from '../account/errors.ts';
import { type Calls, singleLookup } from '../account/lookup.ts';
import { wasTried } from '../engine/attempts.ts';
import type { ConditionSpec } from '../engine/resource.ts';
import type { JournalView } from '../journal/journal.ts';
import { adoptionAdvice, type Owner, ownership } from '../ownership/owner.ts';
import { clusterTag, fromTagList, roleTag, type Tags } from '../tags.ts';

export interface BucketScope {
  owner: Owner;
  spec: S3Bucket;
  notes: JournalView;
  /** `<namespace>/<name>` of the Cluster, as on its objects. */
  cluster: string;
  /** CAPA managed the cluster before, so a bucket that CAPA tagged with its name is its own. */
  takenOver: boolean;
}

/** How the cluster stands to the bucket that its spec names. */
export type BucketState = { is: 'missing' } | { is: 'refused'; why: string; reason?: string } | UsableBucket;

export interface UsableBucket {
  /** A guest uses a bucket that another cluster or the user made. */
  is: 'owner' | 'guest';
  tags: Tags;
  /** Capstan or CAPA made it, so the last cluster to leave removes it. */
  providerMade: boolean;
  /** This cluster created it, so CAPA has never shared it unseen. */
  created: boolean;
  /** The names of the other clusters that are known to use it. */
  others: string[];
}

type Found = { tags: Tags } | { unreachable: string } | undefined;

export const bucketCondition: ConditionSpec = { type: 'S3BucketCreated', failedReason: 'S3BucketCreationFailed' };
export const bucketRole = 'node';
export const guestTagPrefix = 'capstan:used-by/';

export const bucketId = ({ spec }: BucketScope): string => `bucket/${spec.name}`;
export const wasCreated = (scope: BucketScope): boolean => wasTried(scope.notes, bucketId(scope), 'bucket');
export const guestTag = ({ id }: Owner): string => guestTagPrefix + id;

async function readTags(aws: Calls, Bucket: string): Promise<Tags> {
  const { s3, GetBucketTaggingCommand } = await import('./s3.ts');
  try {
    const reply = await aws.send(s3, new GetBucketTaggingCommand({ Bucket, ExpectedBucketOwner: aws.accountId }));
    return fromTagList(reply.TagSet);
  } catch (error) {
    if (isAwsError(error) && error.code === 'NoSuchTagSet') return {};
    throw error;
  }
}

/** CAPA's IAM policy lets a bucket's tags be read only through the tagging API, which can lag behind. */
async function readTagsIndirectly(aws: Calls, Bucket: string): Promise<Found> {
  const { s3, tagging, HeadBucketCommand, GetResourcesCommand } = await import('./s3.ts');
  const head = aws.send(s3, new HeadBucketCommand({ Bucket, ExpectedBucketOwner: aws.accountId }));
  const forbidden = await head.then(
    () => false,
    (error: unknown) => {
      if (isAwsError(error) && error.httpStatus === 403) return true;
      throw error;
    },
  );
  const arn = `arn:${aws.partition}:s3:::${Bucket}`;
  const reply = await aws.send(tagging, new GetResourcesCommand({ ResourceARNList: [arn] }));
  const tags = reply.ResourceTagMappingList?.find(({ ResourceARN }) => ResourceARN === arn)?.Tags;
  // The tagging API shows only this account's buckets, and only those with tags.
  if (forbidden && !tags) return { unreachable: 'belongs to another AWS account, or s3:ListBucket is not allowed' };
  return { tags: fromTagList(tags) };
}

const buckets = singleLookup(async (aws, name): Promise<Found> => {
  try {
    const tags = await unless(readTags(aws, name), 'denied');
    return tags ? { tags } : await readTagsIndirectly(aws, name);
  } catch (error) {
    if (isAwsError(error, 'not-found')) return undefined;
    if (isAwsError(error) && error.httpStatus === 301) return { unreachable: 'exists in another region' };
    throw error;
  }
});

export async function findBucket(aws: Aws, scope: BucketScope): Promise<BucketState> {
  const { name } = scope.spec;
  const found = await aws.read(buckets, name);
  if (!found) return { is: 'missing' };
  if ('unreachable' in found) return { is: 'refused', why: `bucket ${name} ${found.unreachable}` };
  return judge(scope, found.tags);
}

function otherClusters(owner: Owner, tags: Tags, isOwner: boolean): string[] {
  return Object.entries(tags).flatMap(([key, value]) => {
    if (key.startsWith(guestTagPrefix)) return key === guestTag(owner) ? [] : value;
    const namesOwner = key.startsWith(clusterTag('')) && value === 'owned';
    return namesOwner && !(isOwner && key === clusterTag(owner.clusterName)) ? key.slice(clusterTag('').length) : [];
  });
}

function judge(scope: BucketScope, tags: Tags): BucketState {
  const { owner, takenOver, spec } = scope;
  const status = ownership(owner, tags);
  const created = wasCreated(scope);
  const providerMade = tags[roleTag] === bucketRole;
  // S3 takes tags only in a second call, so a bucket that we have just created has none.
  const isOwner = status === 'ours' || (status === 'unclaimed' ? takenOver : created && !providerMade);
  const others = otherClusters(owner, tags, isOwner);
  const isKnown = isOwner || takenOver || guestTag(owner) in tags;
  if (!isKnown && others.includes(owner.clusterName)) {
    const why = `bucket ${spec.name} belongs to another cluster of this name; name another bucket${adoptionAdvice(tags)}`;
    return { is: 'refused', why, reason: 'OwnedByAnotherCluster' };
  }
  return { is: isOwner ? 'owner' : 'guest', tags, providerMade: providerMade || isOwner, created, others };
}
