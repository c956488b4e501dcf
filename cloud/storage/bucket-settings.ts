// CAPA's IAM policy lets a bucket's policy and lifecycle be written but not read. Each works either way.
import type { LifecycleRule } from '@aws-sdk/client-s3';
import type { Aws } from '../account/aws.ts';
import { isAwsError, unless } from '../account/errors.ts';
import { singleLookup } from '../account/lookup.ts';
import { type Change, type Plan, type Resource, resource, update } from '../engine/resource.ts';
import { grants, mergedPolicy, type Policy, type Statement, statementId, tlsOnly } from './bucket-policy.ts';
import { bucketCondition, bucketId, type BucketScope, type UsableBucket } from './bucket-state.ts';
import { keyPrefixes } from './objects.ts';

type Unreadable = 'unreadable';

async function readable<Value>(read: Promise<Value>, absent: Value): Promise<Value | Unreadable> {
  try {
    return await read;
  } catch (error) {
    if (isAwsError(error, 'denied')) return 'unreadable';
    if (isAwsError(error, 'not-found')) return absent;
    throw error;
  }
}

export const policies = singleLookup(async (aws, Bucket): Promise<Policy | Unreadable> => {
  const { s3, GetBucketPolicyCommand } = await import('./s3.ts');
  const reply = aws.send(s3, new GetBucketPolicyCommand({ Bucket }));
  return readable(
    reply.then(({ Policy }) => JSON.parse(Policy ?? '{}') as Policy),
    {},
  );
});

const lifecycles = singleLookup(async (aws, Bucket): Promise<LifecycleRule[] | Unreadable> => {
  const { s3, GetBucketLifecycleConfigurationCommand } = await import('./s3.ts');
  const reply = aws.send(s3, new GetBucketLifecycleConfigurationCommand({ Bucket }));
  return readable(
    reply.then(({ Rules = [] }) => Rules),
    [],
  );
});

function settingNote(scope: BucketScope, setting: string): string {
  return `${bucketId(scope)}/${setting}`;
}

/** What to forget when the bucket is created again. */
export function settingNotes(scope: BucketScope): Plan['notes'] {
  return Object.fromEntries(['policy', 'protection'].map((setting) => [settingNote(scope, setting), undefined]));
}

export function policyResource(scope: BucketScope, bucket: Resource<UsableBucket>): Resource {
  const { spec } = scope;
  const policy = resource({
    id: settingNote(scope, 'policy'),
    condition: bucketCondition,
    needs: { bucket },
    observe: async (aws) => ({ aws, actual: await aws.read(policies, spec.name) }),
    diff({ aws, actual }, inputs): Plan<'in-doubt' | undefined> {
      const wanted = [...(inputs.bucket.providerMade ? [tlsOnly(aws, spec)] : []), ...grants(aws, spec)];
      if (actual === 'unreadable') return planBlindly(scope, inputs.bucket, wanted);
      return planMerge(scope, inputs.bucket, wanted, actual);
    },
  });
  const why =
    `the policy of bucket ${spec.name} serves others too and cannot be read, so it was left as it is; ` +
    "allow s3:GetBucketPolicy, or make sure that it lets this cluster's machines read";
  return resource({
    id: settingNote(scope, 'policy-doubt'),
    condition: { ...bucketCondition, type: 'S3BucketPolicySynced', optional: true },
    needs: { policy },
    // A step that is not settled takes a fresh look, so this is where a new permission is first noticed.
    observe: (aws) => aws.read(policies, spec.name),
    diff(actual, inputs): Plan {
      if (!inputs.policy) return {};
      return actual === 'unreadable' ? { blocked: { why } } : { waiting: { why: 'the policy is being merged' } };
    },
  });
}

export function putPolicy(Bucket: string, policy: Policy): Change {
  return update(`set the policy of bucket ${Bucket}`, async (aws) => {
    const { s3, PutBucketPolicyCommand } = await import('./s3.ts');
    const request = { Bucket, Policy: JSON.stringify(policy), ExpectedBucketOwner: aws.accountId };
    return aws.send(s3, new PutBucketPolicyCommand(request));
  });
}

const idsOf = (statements: Statement[]): string => [...new Set(statements.map(statementId))].sort().join(' ');
const isSoleUser = ({ is, others }: UsableBucket): boolean => is === 'owner' && others.length === 0;

function planMerge(scope: BucketScope, bucket: UsableBucket, wanted: Statement[], actual: Policy): Plan<never> {
  const note = settingNote(scope, 'policy');
  const ids = idsOf(wanted);
  // Another cluster may rely on a grant that this one no longer needs.
  const earlier = isSoleUser(bucket) ? (scope.notes.get(note)?.split(' ') ?? []) : [];
  const merged = mergedPolicy(
    actual,
    wanted,
    earlier.filter((id) => !ids.includes(id)),
  );
  return merged ? { changes: [putPolicy(scope.spec.name, merged)] } : { notes: { [note]: ids } };
}

function planBlindly(scope: BucketScope, bucket: UsableBucket, wanted: Statement[]): Plan<'in-doubt' | undefined> {
  const note = settingNote(scope, 'policy');
  const [given, ids] = [scope.notes.get(note), idsOf(wanted)];
  const isFromCapa = given === undefined && scope.takenOver && !bucket.created;
  if (isFromCapa || given === ids || wanted.length === 0) return { notes: { [note]: ids } };
  if (!isSoleUser(bucket)) return { output: 'in-doubt' };
  return {
    changes: [{ ...putPolicy(scope.spec.name, { Version: '2012-10-17', Statement: wanted }), notes: { [note]: ids } }],
  };
}

/** These are S3's own defaults for a new bucket, so a policy that does not allow saying so again loses nothing. */
export async function protect(aws: Aws, Bucket: string, { publicPolicy = false } = {}): Promise<unknown> {
  const { s3, PutPublicAccessBlockCommand, PutBucketEncryptionCommand } = await import('./s3.ts');
  const block = new PutPublicAccessBlockCommand({
    Bucket,
    PublicAccessBlockConfiguration: {
      BlockPublicAcls: true,
      IgnorePublicAcls: true,
      BlockPublicPolicy: !publicPolicy,
      RestrictPublicBuckets: !publicPolicy,
    },
  });
  const encryption = new PutBucketEncryptionCommand({
    Bucket,
    ServerSideEncryptionConfiguration: { Rules: [{ ApplyServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' } }] },
  });
  await unless(aws.send(s3, block), 'denied');
  return unless(aws.send(s3, encryption), 'denied');
}

export function protectionResource(scope: BucketScope, bucket: Resource<UsableBucket>): Resource {
  const id = settingNote(scope, 'protection');
  const change = update(`make bucket ${scope.spec.name} private and encrypted`, (aws) => protect(aws, scope.spec.name));
  return resource({
    id,
    condition: bucketCondition,
    needs: { bucket },
    observe: () => Promise.resolve(),
    diff(_, { bucket: { is, created } }): Plan {
      const isDue = is === 'owner' && created && !scope.notes.get(id);
      return isDue ? { changes: [{ ...change, notes: { [id]: 'set' } }] } : {};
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
  const id = settingNote(scope, 'lifecycle');
  const Bucket = scope.spec.name;
  const isCapas = ({ ID, Status }: LifecycleRule): boolean => ID === capaRule.ID && Status === 'Enabled';
  return resource({
    id,
    condition: bucketCondition,
    needs: { bucket },
    observe: (aws) => aws.read(lifecycles, Bucket),
    diff(found, { bucket: { created, providerMade } }): Plan {
      // With pools turned on, CAPA keeps its rule as the only one, so an unread configuration holds nothing else.
      const assumed = scope.takenOver && providerMade && !created && !scope.notes.get(id) ? [capaRule] : [];
      const rules = found === 'unreadable' ? assumed : found;
      if (!rules.some(isCapas)) return {};
      const Rules = rules.map((rule): LifecycleRule => (isCapas(rule) ? { ...rule, Status: 'Disabled' } : rule));
      const change = update(`stop ${keyPrefixes.pool} from expiring in bucket ${Bucket}`, async (aws) => {
        const { s3, PutBucketLifecycleConfigurationCommand: Command } = await import('./s3.ts');
        return aws.send(s3, new Command({ Bucket, LifecycleConfiguration: { Rules } }));
      });
      return { changes: [{ ...change, notes: { [id]: 'set' } }] };
    },
  });
}
