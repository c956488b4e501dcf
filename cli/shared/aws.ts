import { STSClient } from '@aws-sdk/client-sts';
import { Aws } from '../../cloud/account/aws.ts';
import { CredentialSources } from '../../cloud/account/credentials.ts';
import { parseServiceEndpoints } from '../../cloud/account/endpoints.ts';
import { Reader } from '../../cloud/account/reader.ts';
import { type Session, Sessions } from '../../cloud/account/session.ts';

/** The region of AWS_REGION or the profile, if either names one. */
export function configuredRegion(): Promise<string | undefined> {
  return new STSClient({}).config.region().catch(() => process.env.AWS_DEFAULT_REGION || undefined);
}

export async function regionOrConfigured(given: string | undefined): Promise<string> {
  const region = given ?? (await configuredRegion());
  if (!region) throw new Error('no AWS region is set: pass --region, or set AWS_REGION');
  return region;
}

export function viewOf(session: Session): Aws {
  return new Aws(session, new Reader(() => undefined), { controller: 'cli' });
}

interface SessionOptions {
  serviceEndpoints?: string;
  readOnly: boolean;
}

export function sessionsFor({ serviceEndpoints = '', readOnly }: SessionOptions): Sessions {
  return new Sessions({ endpoints: parseServiceEndpoints(serviceEndpoints), readOnly, syncPeriodMs: 3_600_000 });
}

/** AWS with the credentials of whoever runs the command. */
export async function connect(region: string, options: SessionOptions): Promise<Aws> {
  const sessions = sessionsFor(options);
  return viewOf(await sessions.open(await new CredentialSources(sessions).own(region), region));
}
