import type {
  AWSClusterControllerIdentity,
  AWSClusterRoleIdentity,
  AWSClusterStaticIdentity,
  IdentityRef,
} from '../../api/identities.ts';
import { controllerIdentities, identityKinds, roleIdentities, staticIdentities } from '../../api/resources.ts';
import type { Informer } from '../../runtime/informer.ts';
import type { Manager } from '../../runtime/manager.ts';
import { type KubeObject, namespaces, type Secret, secrets } from '../../runtime/objects.ts';

export const identityKindNames = Object.keys(identityKinds) as (keyof typeof identityKinds)[];

export const defaultIdentity: IdentityRef = { kind: 'AWSClusterControllerIdentity', name: 'default' };

export function refText({ kind, name }: IdentityRef): string {
  return `${kind}/${name}`;
}

export function parseRefText(text: string | undefined): IdentityRef | undefined {
  const [kind, name] = text?.split('/') ?? [];
  const known = identityKindNames.find((each) => each === kind);
  return known && name ? { kind: known, name } : undefined;
}

export interface IdentityStore {
  AWSClusterControllerIdentity: Informer<AWSClusterControllerIdentity>;
  AWSClusterStaticIdentity: Informer<AWSClusterStaticIdentity>;
  AWSClusterRoleIdentity: Informer<AWSClusterRoleIdentity>;
  secrets: Informer<Secret>;
  namespaces: Informer<KubeObject>;
  ownNamespace: string;
}

const keyNames = ['AccessKeyID', 'SecretAccessKey', 'SessionToken'];

/** Caches only the AWS keys, since other Secrets in the namespace, such as Helm's releases, can be large. */
function onlyKeys({ data = {}, metadata: { annotations, ...metadata }, ...rest }: Secret): Secret {
  return {
    ...rest,
    metadata,
    data: Object.fromEntries(Object.entries(data).filter(([name]) => keyNames.includes(name))),
  };
}

export function identityStore(manager: Manager, ownNamespace: string): IdentityStore {
  return {
    AWSClusterControllerIdentity: manager.informer(controllerIdentities),
    AWSClusterStaticIdentity: manager.informer(staticIdentities),
    AWSClusterRoleIdentity: manager.informer(roleIdentities),
    secrets: manager.informer(secrets, { namespace: ownNamespace, transform: onlyKeys }),
    namespaces: manager.informer(namespaces, { metadataOnly: true }),
    ownNamespace,
  };
}
