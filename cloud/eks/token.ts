import { SignatureV4 } from '@smithy/signature-v4';
import { sts } from '../account/services.ts';
import type { Session } from '../account/session.ts';

interface Token {
  value: string;
  expiresAt: number;
}

/** EKS accepts a token for this long after it was signed, whatever the URL inside it says. */
const lifetimeMs = 15 * 60_000;

/**
 * A bearer token for an EKS cluster: a presigned call to STS, which EKS makes to learn who signed it. It costs no call.
 * It is good for any cluster of this name, so sign one only for a cluster that is proven to be the object's.
 */
export async function clusterToken({ caller }: Session, clusterName: string): Promise<Token> {
  const { config } = caller.client(sts);
  const credentials = await caller.credentials.provider();
  // EKS accepts only AWS's own STS hosts, so a custom endpoint does not apply.
  const { url } = config.endpointProvider({ Region: caller.region });
  const signer = new SignatureV4({ service: 'sts', region: caller.region, credentials, sha256: config.sha256 });
  const signingDate = new Date();
  const { query } = await signer.presign(
    {
      method: 'GET',
      protocol: url.protocol,
      hostname: url.hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: url.host, 'x-k8s-aws-id': clusterName },
    },
    { expiresIn: 60, signingDate },
  );
  const presigned = `${url.origin}/?${new URLSearchParams(query as Record<string, string>).toString()}`;
  return {
    value: `k8s-aws-v1.${Buffer.from(presigned).toString('base64url')}`,
    expiresAt: Math.min(signingDate.getTime() + lifetimeMs, credentials.expiration?.getTime() ?? Infinity),
  };
}
