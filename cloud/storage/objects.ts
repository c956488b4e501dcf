import parseDuration from 'parse-duration';
import type { S3Bucket } from '../../api/awscluster.ts';
import type { Aws } from '../account/aws.ts';
import { isAwsError, unless } from '../account/errors.ts';
import { allPages, type Calls, singleLookup } from '../account/lookup.ts';
import { Problem } from '../engine/resource.ts';
import { admitsCluster, notShared } from './bucket-state.ts';

interface ObjectHead {
  /** `<namespace>/<name>` of the Cluster that it was put for. CAPA's objects have none. */
  cluster?: string;
  metadata: Record<string, string>;
  etag?: string;
}

interface NewObject {
  key: string;
  body: Uint8Array | string;
  /** `<namespace>/<name>` of the Cluster. */
  cluster: string;
  /** Keys must be in lower case. */
  metadata?: Record<string, string>;
}

function splitPath(path: string): [bucket: string, rest: string] {
  const slash = path.indexOf('/');
  return [path.slice(0, slash), path.slice(slash + 1)];
}

const heads = singleLookup(async (aws, path): Promise<ObjectHead | undefined> => {
  const { s3, HeadObjectCommand } = await import('./s3.ts');
  const [Bucket, Key] = splitPath(path);
  const reply = await unless(aws.send(s3, new HeadObjectCommand({ Bucket, Key })), 'not-found');
  const { cluster, ...metadata } = reply?.Metadata ?? {};
  return reply && { cluster, metadata, etag: reply.ETag };
});

const listings = singleLookup(async (aws, path): Promise<string[]> => {
  const { s3, ListObjectsV2Command } = await import('./s3.ts');
  const [Bucket, Prefix] = splitPath(path);
  const keys = allPages(async (ContinuationToken) => {
    const page = await aws.send(s3, new ListObjectsV2Command({ Bucket, Prefix, ContinuationToken }));
    return [page.Contents?.flatMap(({ Key }) => Key ?? []), page.NextContinuationToken];
  });
  return (await unless(keys, 'not-found')) ?? [];
});

/** For `observe`. Undefined if the object or the bucket does not exist. */
export function headObject(aws: Aws, bucket: S3Bucket, key: string): Promise<ObjectHead | undefined> {
  return aws.read(heads, `${bucket.name}/${key}`);
}

/** For `observe`: the keys that start with the prefix. */
export function listObjects(aws: Aws, bucket: S3Bucket, prefix: string): Promise<string[]> {
  return aws.read(listings, `${bucket.name}/${prefix}`);
}

export async function putObject(aws: Aws, bucket: S3Bucket, object: NewObject): Promise<void> {
  // The AWSCluster can look ready with a bucket that it was refused: after an edit of its spec, or of its status.
  if (!(await admitsCluster(aws.cached(), bucket.name, object.cluster))) throw new Problem(notShared(bucket.name));
  const { s3, PutObjectCommand } = await import('./s3.ts');
  const command = new PutObjectCommand({
    Bucket: bucket.name,
    Key: object.key,
    Body: object.body,
    Metadata: { ...object.metadata, cluster: object.cluster },
    ServerSideEncryption: 'aws:kms',
    ExpectedBucketOwner: aws.accountId,
  });
  await aws.send(s3, command);
}

/** Resolves to false where access was denied and `bestEffortDeleteObjects` lets the object stay. */
export async function deleteObject(aws: Calls, bucket: S3Bucket, Key: string): Promise<boolean> {
  const { s3, DeleteObjectCommand } = await import('./s3.ts');
  try {
    await unless(aws.send(s3, new DeleteObjectCommand({ Bucket: bucket.name, Key })), 'not-found');
    return true;
  } catch (error) {
    if (bucket.bestEffortDeleteObjects && isAwsError(error, 'denied')) return false;
    throw error;
  }
}

/** How long a presigned URL lasts; undefined where machines read with their role. */
export function presignedSeconds({ presignedURLDuration }: S3Bucket): number | undefined {
  if (presignedURLDuration === undefined) return undefined;
  // Zero means the default of AWS's SDKs.
  return Math.ceil(parseDuration(presignedURLDuration, 's') ?? 0) || 900;
}

/**
 * Where a machine fetches the object. A presigned URL is a credential, so keep it out of logs and status. It ends
 * early if the manager's own credentials do.
 */
export async function objectUrl(aws: Aws, bucket: S3Bucket, Key: string, signingDate?: Date): Promise<string> {
  const expiresIn = presignedSeconds(bucket);
  if (expiresIn === undefined) return `s3://${bucket.name}/${Key.split('/').map(encodeURIComponent).join('/')}`;
  const { s3, GetObjectCommand, getSignedUrl } = await import('./s3.ts');
  const command = new GetObjectCommand({ Bucket: bucket.name, Key });
  return getSignedUrl(aws.session.caller.client(s3), command, { expiresIn, signingDate });
}
