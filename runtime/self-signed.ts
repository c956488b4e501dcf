import { generate } from 'selfsigned';
import type { ServingCertificate, TlsPolicy } from './tls.ts';

/** For a server that was given no certificate. The library is large, so load this module with import(). */
export async function selfSignedCertificate(policy: TlsPolicy): Promise<ServingCertificate> {
  const pair = await generate([{ name: 'commonName', value: 'localhost' }], { algorithm: 'sha256' });
  return { current: { ...policy, cert: pair.cert, key: pair.private }, onChange: () => undefined };
}
