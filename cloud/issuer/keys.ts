// Which public keys an issuer publishes, and for how long.
import { createHash, createPublicKey, type JsonWebKey } from 'node:crypto';

export type PublicKey = JsonWebKey & { kid: string; alg: string; use: 'sig' };

export interface KnownKey {
  jwk: PublicKey;
  /** Once another key is the signing key: the control plane machines that may still sign with this one. */
  signers?: string[];
  /** When the last of them was gone. */
  unusedSince?: string;
}

export interface KeySource {
  /** Every key that the cluster's Secret has, and of those, the ones that new machines sign with. */
  listed: PublicKey[];
  signing: PublicKey[];
  /** The names of the control plane machines. */
  machines: string[];
}

/** By curve, or RSA: all that Kubernetes signs tokens with. */
export const algorithms: Record<string, string> = {
  RSA: 'RS256',
  'P-256': 'ES256',
  'P-384': 'ES384',
  'P-521': 'ES512',
};

/** A rotation needs two or three, and each takes time to parse. */
const maxKeys = 100;

/** Of each key or certificate in the text. A private key gives only its public half. */
export function publicKeys(pem: string): PublicKey[] {
  const blocks = pem.match(/-----BEGIN (?!EC PARAMETERS)[A-Z ]+-----[^-]+-----END [A-Z ]+-----/g) ?? [];
  if (blocks.length > maxKeys) throw new Error(`there are more than ${maxKeys} keys`);
  return blocks.map((block) => {
    const key = createPublicKey(block);
    const jwk = key.export({ format: 'jwk' });
    const alg = algorithms[jwk.crv ?? jwk.kty ?? ''];
    if (!alg) throw new Error(`Kubernetes does not sign with ${jwk.crv} keys`);
    // This is how the API server names the key in a token.
    const kid = createHash('sha256')
      .update(key.export({ type: 'spki', format: 'der' }))
      .digest('base64url');
    return { ...jwk, kid, alg, use: 'sig' };
  });
}

export function expiryOf({ unusedSince }: KnownKey, retentionMs: number): number {
  return unusedSince ? Date.parse(unusedSince) + retentionMs : Infinity;
}

/**
 * A machine signs with the key that it booted with, so a replaced key stays until those machines are gone and their
 * tokens have expired. A retention of zero revokes it at once.
 */
export function rotate(known: KnownKey[], source: KeySource, retentionMs: number, now: Date): KnownKey[] {
  const has = (keys: PublicKey[], { jwk }: KnownKey): boolean => keys.some(({ kid }) => kid === jwk.kid);
  const all = new Map([...source.listed.map((jwk): KnownKey => ({ jwk })), ...known].map((key) => [key.jwk.kid, key]));
  return [...all.values()]
    .map((key): KnownKey => {
      if (has(source.signing, key)) return { jwk: key.jwk };
      const signers = (key.signers ?? source.machines).filter((name) => source.machines.includes(name));
      return {
        jwk: key.jwk,
        signers,
        ...(signers.length === 0 && { unusedSince: key.unusedSince ?? now.toISOString() }),
      };
    })
    .filter((key) => has(source.listed, key) || (retentionMs > 0 && expiryOf(key, retentionMs) > now.getTime()))
    .sort((a, b) => (a.jwk.kid < b.jwk.kid ? -1 : 1));
}
