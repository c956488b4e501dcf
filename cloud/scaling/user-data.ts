import type { S3Bucket } from '../../api/awscluster.ts';
import type { Aws } from '../account/aws.ts';
import { Problem } from '../engine/resource.ts';
import { keyPrefixes, objectUrl, presignedSeconds, putObject } from '../storage/objects.ts';
import { sha256 } from './digests.ts';

export interface Bootstrap {
  /** The Secret that the data is from. Another name makes it another config, whatever it holds. */
  secret: { namespace: string; name: string };
  data: Buffer;
  /** Without it, the data is the user data. */
  storage?: Storage;
}

export interface Storage {
  bucket: S3Bucket;
  /** `<namespace>/<name>` of the Cluster. */
  cluster: string;
  /** The user data that makes an instance fetch the real data. */
  pointer(url: string): Buffer;
}

const maxUserDataBytes = 16_384;
const shortestRenewalMs = 5000;

export function objectPrefix(templateName: string): string {
  return `${keyPrefixes.pool}${templateName}/`;
}

export function objectKey(templateName: string, { data }: Bootstrap): string {
  return objectPrefix(templateName) + sha256(data);
}

export async function store(aws: Aws, templateName: string, bootstrap: Bootstrap): Promise<void> {
  if (!bootstrap.storage) return;
  const { bucket, cluster } = bootstrap.storage;
  await putObject(aws, bucket, { key: objectKey(templateName, bootstrap), body: bootstrap.data, cluster });
}

/** In base64, for a launch template. */
export async function userDataOf(aws: Aws, templateName: string, bootstrap: Bootstrap): Promise<string> {
  const { data, storage } = bootstrap;
  const bytes = storage?.pointer(await objectUrl(aws, storage.bucket, objectKey(templateName, bootstrap))) ?? data;
  if (bytes.length <= maxUserDataBytes) return bytes.toString('base64');
  const cure = storage ? '' : "; shorten the bootstrap config, or keep it in the cluster's S3 bucket";
  throw new Problem(
    `the user data has ${bytes.length} bytes and EC2 allows ${maxUserDataBytes}${cure}`,
    'UserDataTooLarge',
  );
}

/** Half the life of a URL that is presigned now, which ends with its credentials at the latest. */
export async function renewalPeriodMs(aws: Aws, { storage }: Bootstrap): Promise<number | undefined> {
  const seconds = storage && presignedSeconds(storage.bucket);
  if (seconds === undefined) return undefined;
  const { expiration } = await aws.session.caller.credentials.provider();
  const lifeMs = Math.min(seconds * 1000, (expiration?.getTime() ?? Infinity) - Date.now());
  return Math.max(shortestRenewalMs, Math.floor(lifeMs / 2));
}
