import { isDeepStrictEqual } from 'node:util';
import type { S3Bucket } from '../../api/awscluster.ts';
import { base36Hash } from '../../api/names.ts';
import type { Calls } from '../account/lookup.ts';
import { keyPrefixes } from './objects.ts';

type Values = string | string[];

export interface Statement {
  Sid?: string;
  Effect?: string;
  Principal?: Values | { AWS?: Values; Service?: Values };
  Action?: Values;
  Resource?: Values;
  Condition?: Record<string, Record<string, unknown>>;
}

export interface Policy {
  Version?: string;
  Statement?: Statement | Statement[];
}

type Place = Pick<Calls, 'partition' | 'accountId'>;

const objectsArn = ({ partition }: Place, { name }: S3Bucket, keys: string): string =>
  `arn:${partition}:s3:::${name}/${keys}`;

export function tlsOnly(place: Place, bucket: S3Bucket): Statement {
  return {
    Sid: 'ForceSSLOnlyAccess',
    Effect: 'Deny',
    Principal: { AWS: '*' },
    Action: 's3:*',
    Resource: objectsArn(place, bucket, '*'),
    Condition: { Bool: { 'aws:SecureTransport': 'false' } },
  };
}

/** Who may read bootstrap data, under CAPA's statement ids. With presigned URLs, nobody needs to. */
export function grants(place: Place, bucket: S3Bucket): Statement[] {
  if (bucket.presignedURLDuration !== undefined) return [];
  const grant = (Sid: string, role: string, keys: string): Statement => ({
    Sid,
    Effect: 'Allow',
    Principal: { AWS: `arn:${place.partition}:iam::${place.accountId}:role/${role}` },
    Action: 's3:GetObject',
    Resource: objectsArn(place, bucket, keys),
  });
  const {
    controlPlaneIAMInstanceProfile: controlPlane,
    nodesIAMInstanceProfiles = [],
    additionalIAMRoles = [],
  } = bucket;
  return [
    ...(controlPlane ? [grant('control-plane', controlPlane, `${keyPrefixes.controlPlane}*`)] : []),
    ...nodesIAMInstanceProfiles.flatMap((role) =>
      [keyPrefixes.node, keyPrefixes.pool].map((prefix) => grant(role, role, `${prefix}*`)),
    ),
    ...additionalIAMRoles.map(({ name, prefix }, index) => grant(`additional-${index}`, name, prefix)),
  ];
}

const listOf = (values: unknown): string[] => [values ?? []].flat().map(String).sort();

function principalsOf({ Principal }: Statement): string[] {
  return listOf(
    typeof Principal === 'object' && !Array.isArray(Principal) ? (Principal.AWS ?? Principal.Service) : Principal,
  );
}

/** Equal for statements that mean the same: S3 unwraps lists of one and turns booleans into text. */
export function statementId(statement: Statement): string {
  const { Effect, Action, Resource, Condition = {} } = statement;
  const conditions = Object.entries(Condition).flatMap(([operator, tests]) =>
    Object.entries(tests).map(([key, values]) => `${operator} ${key} ${listOf(values).join()}`),
  );
  const meaning = [Effect, principalsOf(statement), listOf(Action), listOf(Resource), conditions.sort()];
  return base36Hash(JSON.stringify(meaning), 8);
}

/** S3 shows a role that was deleted by its bare id, and refuses any policy that still names it. */
function namesDeletedRole(statement: Statement, wanted: Statement[]): boolean {
  const isOurs = wanted.some(({ Resource }) => isDeepStrictEqual(listOf(Resource), listOf(statement.Resource)));
  const principals = principalsOf(statement);
  return isOurs && principals.length > 0 && principals.every((principal) => /^AROA\w+$/.test(principal));
}

/** The policy with what is wanted added and what is `stale` taken out; undefined if that changes nothing. */
export function mergedPolicy(actual: Policy, wanted: Statement[], stale: string[]): Policy | undefined {
  const present = [actual.Statement ?? []].flat();
  const kept = present.filter((each) => !stale.includes(statementId(each)) && !namesDeletedRole(each, wanted));
  const known = new Set(kept.map(statementId));
  const missing = wanted.filter((each) => !known.has(statementId(each)) && known.add(statementId(each)));
  if (missing.length === 0 && kept.length === present.length) return undefined;
  return { Version: '2012-10-17', ...actual, Statement: [...kept, ...missing] };
}
