// CAPA's IAM policy lets a bucket's policy and lifecycle be written but not read. Each works either way.
import type { LifecycleRule } from '@aws-sdk/client-s3';
import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import { singleLookup } from '../account/lookup.ts';
import { declarePart } from '../declarations/declaration.ts';
import { update } from '../engine/change.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import { flag, keptWords } from '../journal/codecs.ts';
import { entryFamily, type Note, note } from '../journal/entry.ts';
import { bucketCondition, bucketId, type BucketScope, type UsableBucket } from './bucket-state.ts';
import { keyPrefixes } from './keys.ts';
import { readable, s3, type Unreadable } from './s3.ts';

const lifecycles = singleLookup((aws, Bucket): Promise<LifecycleRule[] | Unreadable> => {
  const rules = s3(aws, 'GetBucketLifecycleConfiguration', { Bucket }).then(({ Rules = [] }) => Rules);
  return readable(rules, []);
});

/** By bucket: the ids of the statements that its policy was last given. */
export const policyEntries = entryFamily('bucket/*/policy', keptWords);
/** By bucket: its public access block and encryption have been set. CAPA's IAM policy cannot read them back. */
const protectionEntries = entryFamily('bucket/*/protection', flag);
/** By bucket: CAPA's rule that expires pools' bootstrap data has been disabled. */
const lifecycleEntries = entryFamily('bucket/*/lifecycle', flag);

export function settingId(scope: BucketScope, setting: string): string {
  return `${bucketId(scope)}/${setting}`;
}

/** Clears the journal entries about settings, for a bucket that is created again. */
export function settingNotes({ spec: { name } }: BucketScope): Note[] {
  return [note(policyEntries(name), undefined), note(protectionEntries(name), undefined)];
}

/** Blocks public access and turns on encryption. Both are S3's defaults for a new bucket, so a denial is ignored. */
export async function protect(aws: Aws, Bucket: string, { publicPolicy = false } = {}): Promise<unknown> {
  const PublicAccessBlockConfiguration = {
    BlockPublicAcls: true,
    IgnorePublicAcls: true,
    BlockPublicPolicy: !publicPolicy,
    RestrictPublicBuckets: !publicPolicy,
  };
  const Rules = [{ ApplyServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' as const } }];
  await unless(s3(aws, 'PutPublicAccessBlock', { Bucket, PublicAccessBlockConfiguration }), 'denied');
  return unless(s3(aws, 'PutBucketEncryption', { Bucket, ServerSideEncryptionConfiguration: { Rules } }), 'denied');
}

export const bucketSettingsDeclaration = declarePart(bucketCondition);

export function protectionResource(scope: BucketScope, bucket: Resource<UsableBucket>): Resource {
  const [id, written] = [settingId(scope, 'protection'), protectionEntries(scope.spec.name)];
  const change = update(`make bucket ${scope.spec.name} private and encrypted`, ['protection'], (aws) =>
    protect(aws, scope.spec.name),
  );
  return resource({
    id,
    declaration: bucketSettingsDeclaration,
    needs: { bucket },
    observe: () => Promise.resolve(),
    diff(_, { bucket: { is, created } }): Plan {
      const isDue = is === 'owner' && created && !scope.journal.get(written);
      return isDue ? { changes: [{ ...change, notes: [note(written, true)] }] } : {};
    },
  });
}

const capaRule: LifecycleRule = {
  ID: 'machine-pool',
  Status: 'Enabled',
  Filter: { Prefix: keyPrefixes.pool },
  Expiration: { Days: 1 },
};

/** CAPA lets pools' bootstrap data expire after a day, and an instance that is launched later cannot boot. */
export function lifecycleResource(scope: BucketScope, bucket: Resource<UsableBucket>): Resource {
  const [id, written] = [settingId(scope, 'lifecycle'), lifecycleEntries(scope.spec.name)];
  const Bucket = scope.spec.name;
  const isCapas = ({ ID, Status }: LifecycleRule): boolean => ID === capaRule.ID && Status === 'Enabled';
  return resource({
    id,
    declaration: bucketSettingsDeclaration,
    needs: { bucket },
    observe: (aws) => aws.read(lifecycles, Bucket),
    diff(found, { bucket: { is, created } }): Plan {
      // With pools turned on, CAPA overwrites all other rules. So if they cannot be read, CAPA's is the only one.
      const assumed = scope.takenOver && is === 'owner' && !created && !scope.journal.get(written) ? [capaRule] : [];
      const rules = found === 'unreadable' ? assumed : found;
      if (!rules.some(isCapas)) return {};
      const Rules = rules.map((rule): LifecycleRule => (isCapas(rule) ? { ...rule, Status: 'Disabled' } : rule));
      const change = update(`stop ${keyPrefixes.pool} from expiring in bucket ${Bucket}`, [Rules], (aws) =>
        s3(aws, 'PutBucketLifecycleConfiguration', { Bucket, LifecycleConfiguration: { Rules } }),
      );
      return { changes: [{ ...change, notes: [note(written, true)] }] };
    },
  });
}
