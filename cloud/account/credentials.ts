import { createHash } from 'node:crypto';
import { AssumeRoleCommand, type AssumeRoleRequest } from '@aws-sdk/client-sts';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import type { AwsCredentialIdentity } from '@smithy/types';
import { LRUCache } from 'lru-cache';
import { declarePermissions } from '../declarations/declaration.ts';
import { allow } from '../declarations/grants.ts';
import type { Credentials } from './caller.ts';
import { AwsError, required } from './errors.ts';
import { sts } from './services.ts';
import type { Sessions } from './session.ts';

// Keys from a file have no expiry, but the Secret behind the file can change.
const rereadMs = 10_000;
const renewAheadMs = 20 * 60_000;
const retryMs = 5000;
const expiryMarginMs = 60_000;

/** Caches credentials until they are due for renewal or AWS rejects them. A failure is never cached. */
export function renewing(key: string, fetch: () => Promise<AwsCredentialIdentity>): Credentials {
  let current: AwsCredentialIdentity | undefined;
  let renewAt = 0;
  let renewal: Promise<AwsCredentialIdentity> | undefined;

  async function renew(): Promise<AwsCredentialIdentity> {
    try {
      current = await fetch();
      const lifeMs = current.expiration && current.expiration.getTime() - Date.now();
      renewAt = Date.now() + (lifeMs === undefined ? rereadMs : Math.max(retryMs, lifeMs / 2, lifeMs - renewAheadMs));
      return current;
    } catch (error) {
      if (!current?.expiration || current.expiration.getTime() - Date.now() < expiryMarginMs) throw error;
      renewAt = Date.now() + retryMs;
      return current;
    } finally {
      renewal = undefined;
    }
  }

  const provider = (): Promise<AwsCredentialIdentity> =>
    current && Date.now() < renewAt ? Promise.resolve(current) : (renewal ??= renew());
  // Without this mark, each SDK client would keep credentials that have no expiry for ever.
  return { key, provider: Object.assign(provider, { memoized: true }), invalidate: () => (current = undefined) };
}

function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url');
}

export function staticCredentials(keys: AwsCredentialIdentity): Credentials {
  return {
    key: digest(keys.accessKeyId, keys.secretAccessKey, keys.sessionToken),
    provider: () => Promise.resolve(keys),
  };
}

declarePermissions({
  roleIdentities: ({ assumeRoles }) => [allow('sts', 'AssumeRole', { on: assumeRoles, for: 'role identities' })],
});

/** Credentials that have to be fetched, shared by everyone who asks for the very same ones. */
export class CredentialSources {
  readonly #sessions: Sessions;
  readonly #known = new LRUCache<string, Credentials>({ max: 10_000 });

  constructor(sessions: Sessions) {
    this.#sessions = sessions;
  }

  /** The manager's own, from the SDK's usual places: environment, files, web identity, container or instance. */
  async own(region: string): Promise<Credentials> {
    const source = this.#cached(`own ${region}`, () => {
      const clientConfig = this.#sessions.stsSettings(region);
      return defaultProvider({ ignoreCache: true, clientConfig })().catch((error: unknown) => {
        throw new AwsError("loading the manager's AWS credentials", error);
      });
    });
    const { accessKeyId, expiration } = await source.provider();
    // Changed long-term keys may belong to another principal, so they must not share the old keys' read cache.
    return { ...source, key: digest(source.key, expiration ? '' : accessKeyId) };
  }

  role(source: Credentials, region: string, request: AssumeRoleRequest): Credentials {
    return this.#cached(digest(source.key, region, request), async () => {
      const { caller } = await this.#sessions.open(source, region);
      const { Credentials: keys } = await caller.send(sts, new AssumeRoleCommand(request), { controller: 'identity' });
      return {
        accessKeyId: required(keys?.AccessKeyId, 'access key'),
        secretAccessKey: required(keys?.SecretAccessKey, 'secret key'),
        sessionToken: keys?.SessionToken,
        expiration: keys?.Expiration,
      };
    });
  }

  #cached(key: string, fetch: () => Promise<AwsCredentialIdentity>): Credentials {
    const credentials = this.#known.get(key) ?? renewing(key, fetch);
    this.#known.set(key, credentials);
    return credentials;
  }
}
