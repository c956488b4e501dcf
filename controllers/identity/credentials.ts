// What an identity's spec or Secret means to AWS.
import type { AssumeRoleRequest } from '@aws-sdk/client-sts';
import type { AWSClusterRoleIdentitySpec } from '../../api/identities.ts';
import type { Credentials } from '../../cloud/account/caller.ts';
import { staticCredentials } from '../../cloud/account/credentials.ts';
import { Problem } from '../../cloud/engine/resource.ts';

export const unusable = (message: string): Problem => new Problem(message, 'CredentialProviderBuildFailed');

/** `data` is undefined where the Secret `key` does not exist. */
export function credentialsInSecret(key: string, data: Record<string, string> | undefined): Credentials {
  if (!data) throw unusable(`the identity's Secret ${key} does not exist; create it`);
  // Values made with `echo | base64` or from a file end in a newline.
  const text = (field: string): string =>
    Buffer.from(data[field] ?? '', 'base64')
      .toString()
      .trim();
  const missing = ['AccessKeyID', 'SecretAccessKey'].filter((field) => !text(field));
  if (missing.length > 0) throw unusable(`the identity's Secret ${key} lacks ${missing.join(' and ')}`);
  return staticCredentials({
    accessKeyId: text('AccessKeyID'),
    secretAccessKey: text('SecretAccessKey'),
    sessionToken: text('SessionToken') || undefined,
  });
}

export function assumeRoleRequest(spec: AWSClusterRoleIdentitySpec): AssumeRoleRequest {
  return {
    RoleArn: spec.roleARN,
    RoleSessionName: spec.sessionName || 'capstan',
    DurationSeconds: spec.durationSeconds,
    ExternalId: spec.externalID || undefined,
    Policy: spec.inlinePolicy || undefined,
    PolicyArns: spec.policyARNs?.length ? spec.policyARNs.map((arn) => ({ arn })) : undefined,
  };
}
