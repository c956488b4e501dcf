import { Problem } from '../../cloud/engine/resource.ts';
import { type Secret, secrets } from '../../runtime/objects.ts';
import type { ControllerContext } from './context.ts';
import { clusterNameLabel } from './metadata.ts';
import type { ObjectPass } from './pass.ts';

export interface BootstrapData {
  value: Buffer;
  /** `cloud-config` or `ignition`. */
  format: string;
}

/** Resolves to undefined while the Secret does not exist. */
export type BootstrapDataReader = (pass: ObjectPass, secretName: string) => Promise<BootstrapData | undefined>;

export type SecretReader = (pass: ObjectPass, name: string) => Promise<Secret | undefined>;

const missingPollMs = 5000;

function identityOnly({ metadata: { name, namespace, uid, resourceVersion } }: Secret): Secret {
  return { metadata: { name, namespace, uid, resourceVersion } };
}

/**
 * Call it while setting up a controller. Each use of the reader fetches the Secret, and wakes the object when it
 * changes. Only the names and versions of Cluster API's Secrets are cached, so other Secrets cost no memory.
 */
export function secretReader({ manager }: ControllerContext): SecretReader {
  const versions = manager.informer(secrets, {
    labelSelector: clusterNameLabel,
    metadataOnly: true,
    transform: identityOnly,
  });
  return (pass, name) => {
    pass.dependencies.get(versions, pass.keyOf(name), ({ metadata }) => metadata.resourceVersion);
    return manager.client.get(secrets, { namespace: pass.namespace, name });
  };
}

export function bootstrapDataReader(context: ControllerContext): BootstrapDataReader {
  const readSecret = secretReader(context);
  return async (pass, name) => {
    const secret = await readSecret(pass, name);
    if (!secret) {
      // A Secret that someone makes by hand may lack the label, and so wake nobody.
      pass.runAgainAt(Date.now() + missingPollMs);
      return undefined;
    }
    const { value, format } = secret.data ?? {};
    if (!value) throw new Problem(`the bootstrap Secret ${name} has no data under the key "value"`);
    return {
      value: Buffer.from(value, 'base64'),
      format: format ? Buffer.from(format, 'base64').toString().trim() : 'cloud-config',
    };
  };
}
