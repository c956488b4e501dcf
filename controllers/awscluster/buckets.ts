import { shareBucketAnnotation } from '../../api/annotations.ts';
import type { AWSCluster, S3Bucket } from '../../api/awscluster.ts';
import type { Resource } from '../../cloud/engine/resource.ts';
import { words } from '../../cloud/journal/codecs.ts';
import { entry } from '../../cloud/journal/entry.ts';
import type { Network } from '../../cloud/network/network.ts';
import type { BucketScope } from '../../cloud/storage/bucket-state.ts';
import { defineBucket, defineFormerBucket } from '../../cloud/storage/bucket.ts';
import type { ObjectPass } from '../framework/pass.ts';

/** The names of the buckets that the spec has ever named. */
export const bucketsEntry = entry('buckets', words);

/** The bucket in the spec, and those that it named earlier, which would otherwise outlive the cluster. */
export function bucketResources(pass: ObjectPass<AWSCluster>, { scope: { owner }, vpc }: Network): Resource[] {
  const { journal, object, context } = pass;
  const current = object.spec.s3Bucket;
  const former = (journal.get(bucketsEntry) ?? []).filter((name) => name !== current?.name);
  journal.set(bucketsEntry, [...former, ...(current ? [current.name] : [])]);
  const scopeOf = (spec: S3Bucket): BucketScope => ({
    owner,
    spec,
    journal,
    cluster: pass.keyOf(pass.clusterName),
    takenOver: journal.takenOver,
    sharedWith: object.metadata.annotations?.[shareBucketAnnotation]?.split(/[\s,]+/).filter(Boolean),
  });
  return [
    ...(current ? defineBucket(scopeOf(current), vpc, context.options.gates.MachinePool) : []),
    ...former.flatMap((name) => defineFormerBucket(scopeOf({ ...current, name }), vpc)),
  ];
}
