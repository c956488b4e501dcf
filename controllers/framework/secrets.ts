import { type Secret, secrets } from '../../runtime/objects.ts';
import type { ControllerContext } from './context.ts';
import { clusterNameLabel } from './metadata.ts';
import type { ObjectPass } from './pass.ts';

export const clusterSecretType = 'cluster.x-k8s.io/secret';

export type SecretReader = (pass: ObjectPass, name: string) => Promise<Secret | undefined>;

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

/** Empty where the Secret or the key is missing. */
export function secretText(secret: Pick<Secret, 'data'> | undefined, key: string): string {
  return Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
}

export function secretData(texts: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
}
