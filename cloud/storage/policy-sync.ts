// Brings a bucket's policy about, whether or not it may be read.
import { singleLookup } from '../account/lookup.ts';
import { type Change, type Plan, type Resource, resource, update } from '../engine/resource.ts';
import { note } from '../journal/entry.ts';
import { grants, mergedPolicy, type Policy, type Statement, statementId, tlsOnly } from './bucket-policy.ts';
import { policyEntries, readable, settingId, type Unreadable } from './bucket-settings.ts';
import { bucketCondition, type BucketScope, type UsableBucket } from './bucket-state.ts';

export const policies = singleLookup(async (aws, Bucket): Promise<Policy | Unreadable> => {
  const { s3, GetBucketPolicyCommand } = await import('./s3.ts');
  const reply = aws.send(s3, new GetBucketPolicyCommand({ Bucket }));
  return readable(
    reply.then(({ Policy }) => JSON.parse(Policy ?? '{}') as Policy),
    {},
  );
});

export function policyResource(scope: BucketScope, bucket: Resource<UsableBucket>): Resource {
  const { spec } = scope;
  const policy = resource({
    id: settingId(scope, 'policy'),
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
    id: settingId(scope, 'policy-doubt'),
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

const idsOf = (statements: Statement[]): string[] => [...new Set(statements.map(statementId))].sort();
const isSoleUser = ({ is, others }: UsableBucket): boolean => is === 'owner' && others.length === 0;

function planMerge(scope: BucketScope, bucket: UsableBucket, wanted: Statement[], actual: Policy): Plan<never> {
  const applied = policyEntries(scope.spec.name);
  const ids = idsOf(wanted);
  // Another cluster may rely on a grant that this one no longer needs.
  const earlier = isSoleUser(bucket) ? (scope.notes.get(applied) ?? []) : [];
  const merged = mergedPolicy(
    actual,
    wanted,
    earlier.filter((id) => !ids.includes(id)),
  );
  return merged ? { changes: [putPolicy(scope.spec.name, merged)] } : { notes: [note(applied, ids)] };
}

function planBlindly(scope: BucketScope, bucket: UsableBucket, wanted: Statement[]): Plan<'in-doubt' | undefined> {
  const applied = policyEntries(scope.spec.name);
  const [given, ids] = [scope.notes.get(applied), idsOf(wanted)];
  const isFromCapa = given === undefined && scope.takenOver && !bucket.created;
  if (isFromCapa || given?.join() === ids.join() || wanted.length === 0) return { notes: [note(applied, ids)] };
  if (!isSoleUser(bucket)) return { output: 'in-doubt' };
  return {
    changes: [
      { ...putPolicy(scope.spec.name, { Version: '2012-10-17', Statement: wanted }), notes: [note(applied, ids)] },
    ],
  };
}
