import { ListBucketsCommand } from '@aws-sdk/client-s3';
import type { Aws } from '../account/aws.ts';
import { allPages } from '../account/lookup.ts';
import { destroy, keyed, type Change } from '../engine/change.ts';
import { issuerBucketPrefix, paths } from '../issuer/scope.ts';
import { bucketTags } from '../storage/bucket-tags.ts';
import { putTags } from '../storage/bucket.ts';
import { keyPrefixes } from '../storage/keys.ts';
import { deleteObject, listObjects } from '../storage/objects.ts';
import { DeleteBucketCommand, s3 } from '../storage/s3.ts';
import type { Tags } from '../tags.ts';
import { describeEach, type Listing } from './item.ts';

/** Only what Capstan puts there is deleted, so S3 refuses to delete a bucket that holds anything else. */
async function removal(aws: Aws, name: string): Promise<Change[]> {
  const prefixes = Object.values(name.startsWith(issuerBucketPrefix) ? paths : keyPrefixes);
  const keys = (await Promise.all(prefixes.map((prefix) => listObjects(aws, { name }, prefix)))).flat();
  return [
    destroy(
      `bucket ${name}`,
      keyed([name], async (view) => {
        await Promise.all(keys.map((key) => deleteObject(view, { name }, key)));
        await view.send(s3, new DeleteBucketCommand({ Bucket: name, ExpectedBucketOwner: view.accountId }));
      }),
    ),
  ];
}

/** S3 replaces the whole set, and a cluster that shares the bucket may have changed its own since the listing. */
async function setTags(aws: Aws, name: string, tags: Tags): Promise<unknown> {
  const found = await aws.uncached().read(bucketTags, name);
  if (!found || !('tags' in found)) throw new Error(`the tags of bucket ${name} can no longer be read`);
  return putTags(aws, name, { ...found.tags, ...tags });
}

export const buckets: Listing = {
  kind: 'bucket',
  async list(aws) {
    const all = await allPages(async (ContinuationToken) => {
      const request = { BucketRegion: aws.region, MaxBuckets: 1000, ContinuationToken };
      const page = await aws.send(s3, new ListBucketsCommand(request));
      return [
        page.Buckets?.filter(({ BucketRegion = aws.region }) => BucketRegion === aws.region),
        page.ContinuationToken,
      ];
    });
    return describeEach(all, async ({ Name: name = '' }) => {
      const found = await aws.read(bucketTags, name);
      if (!found || !('tags' in found)) return undefined;
      return {
        id: `arn:${aws.partition}:s3:::${name}`,
        name,
        tags: found.tags,
        setTags: (view, tags) => setTags(view, name, tags),
        removal: (view) => removal(view, name),
      };
    });
  },
};
