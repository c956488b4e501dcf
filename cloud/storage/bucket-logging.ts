import type { LoggingEnabled } from '@aws-sdk/client-s3';
import { base36Hash } from '../../api/names.ts';
import { singleLookup } from '../account/lookup.ts';
import { declarePart } from '../declarations/declaration.ts';
import { allow } from '../declarations/grants.ts';
import { update, type Change } from '../engine/change.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import { words } from '../journal/codecs.ts';
import { entryFamily, type Note, note } from '../journal/entry.ts';
import { bucketArns, bucketId, type BucketScope, type UsableBucket } from './bucket-state.ts';
import { s3 } from './s3.ts';

/** By bucket: the digests of the log targets that the spec has asked for. */
const loggingEntries = entryFamily('bucket/*/logging', words);

const loggings = singleLookup(async (aws, Bucket): Promise<LoggingEnabled | undefined> => {
  return (await s3(aws, 'GetBucketLogging', { Bucket })).LoggingEnabled;
});

function idOf(logging: LoggingEnabled | undefined): string | undefined {
  return logging && base36Hash(`${logging.TargetBucket}/${logging.TargetPrefix ?? ''}`, 8);
}

function putLogging(Bucket: string, LoggingEnabled: LoggingEnabled | undefined): Change {
  const summary = LoggingEnabled
    ? `log access to bucket ${Bucket} in ${LoggingEnabled.TargetBucket}/${LoggingEnabled.TargetPrefix}`
    : `stop logging access to bucket ${Bucket}`;
  return update(summary, [Bucket, LoggingEnabled], (aws) => {
    const request = { Bucket, BucketLoggingStatus: { LoggingEnabled }, ExpectedBucketOwner: aws.accountId };
    return s3(aws, 'PutBucketLogging', request);
  });
}

const declaration = declarePart(
  { type: 'S3BucketLoggingReady', failedReason: 'S3BucketLoggingFailed', optional: true },
  {
    buckets: (setup) => [
      allow('s3', 'GetBucketLogging PutBucketLogging', { on: bucketArns(setup), for: 'logging access to a bucket' }),
    ],
  },
);

/** Only logging that the spec once asked for is ever turned off. It ends with the bucket, and the logs stay. */
export function loggingResources(scope: BucketScope, bucket: Resource<UsableBucket>): Resource[] {
  const { name, accessLogging: spec } = scope.spec;
  const id = `${bucketId(scope)}/logging`;
  const wanted = spec && { TargetBucket: spec.targetBucket, TargetPrefix: spec.targetPrefix ?? `${name}/` };
  const askedEntry = loggingEntries(name);
  if (!wanted && !scope.journal.get(askedEntry)) return [];
  const logging = resource({
    id,
    declaration,
    needs: { bucket },
    observe: (aws) => aws.read(loggings, name),
    diff(actual, { bucket: { is } }): Plan {
      const asked = scope.journal.get(askedEntry) ?? [];
      const noting = (ids: (string | undefined)[]): Note[] => [
        note(
          askedEntry,
          ids.filter((each) => each !== undefined),
        ),
      ];
      if (!wanted) {
        const isOurs = is === 'owner' && asked.some((each) => each === idOf(actual));
        return isOurs ? { changes: [putLogging(name, undefined)] } : { notes: noting([]) };
      }
      if (idOf(actual) === idOf(wanted)) return { notes: noting(is === 'owner' ? [idOf(wanted)] : []) };
      if (is !== 'owner') {
        return { blocked: { why: `bucket ${name} is not this cluster's, so its owner has to set up its logging` } };
      }
      // The earlier target stays noted until the new one shows, in case S3 refuses it.
      const noted = new Set([...asked.filter((each) => each === idOf(actual)), idOf(wanted)]);
      return { notes: noting([...noted]), changes: [putLogging(name, wanted)] };
    },
  });
  return [logging];
}
