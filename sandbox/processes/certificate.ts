import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { loopback } from './ports.ts';

/** Writes a self-signed tls.crt and tls.key for loopback and `hostNames`, and returns the certificate. */
export async function writeCertificate(directory: string, hostNames: string[] = []): Promise<string> {
  const altNames = [
    { type: 7 as const, ip: loopback },
    ...['localhost', ...hostNames].map((value) => ({ type: 2 as const, value })),
  ];
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'capstan-sandbox' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [
      { name: 'basicConstraints', cA: true },
      { name: 'subjectAltName', altNames },
    ],
  });
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, 'tls.crt'), cert);
  writeFileSync(join(directory, 'tls.key'), key, { mode: 0o600 });
  return cert;
}
