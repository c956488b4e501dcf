// The AWS accounts that a management cluster's identities lead to.
import type { IdentityRef } from '../../api/identities.ts';
import { roleIdentities, staticIdentities } from '../../api/resources.ts';
import type { Aws } from '../../cloud/account/aws.ts';
import type { Credentials } from '../../cloud/account/caller.ts';
import { CredentialSources } from '../../cloud/account/credentials.ts';
import type { Sessions } from '../../cloud/account/session.ts';
import { assumeRoleRequest, credentialsInSecret } from '../../controllers/identity/credentials.ts';
import { refText } from '../../controllers/identity/store.ts';
import type { KubeClient } from '../../runtime/client.ts';
import { secrets } from '../../runtime/objects.ts';
import { viewOf } from './aws.ts';
import { listIfKnown } from './kube.ts';

/**
 * Connects to AWS as an identity. Unlike the manager it ignores allowedNamespaces, and uses the credentials of whoever
 * runs the command in place of the controller identity.
 */
export class Accounts {
  readonly #sessions: Sessions;
  readonly #sources: CredentialSources;
  readonly #client: KubeClient;
  readonly #managerNamespace: string;

  constructor(sessions: Sessions, client: KubeClient, managerNamespace: string) {
    this.#sessions = sessions;
    this.#sources = new CredentialSources(sessions);
    this.#client = client;
    this.#managerNamespace = managerNamespace;
  }

  /** The static and role identities. The controller identity has no credentials of its own. */
  async identities(): Promise<IdentityRef[]> {
    const lists = [staticIdentities, roleIdentities].map(async (type) => {
      const all = await listIfKnown<{ metadata: { name: string } }>(this.#client, type);
      return (all ?? []).map(({ metadata: { name } }) => ({ kind: type.kind, name }) as IdentityRef);
    });
    return (await Promise.all(lists)).flat();
  }

  /** Without an identity, with the user's own credentials. */
  async connect(region: string, identity?: IdentityRef): Promise<Aws> {
    return viewOf(await this.#sessions.open(await this.#credentials(identity, region, []), region));
  }

  /** Takes a role's account from its ARN, so that the user need not be allowed to assume the role. */
  async accountOf(region: string, identity: IdentityRef | undefined): Promise<string> {
    const role = identity?.kind === roleIdentities.kind ? await this.#client.get(roleIdentities, identity) : undefined;
    return role?.spec.roleARN.split(':')[4] ?? (await this.connect(region, identity)).accountId;
  }

  async #credentials(ref: IdentityRef | undefined, region: string, chain: string[]): Promise<Credentials> {
    if (!ref || ref.kind === 'AWSClusterControllerIdentity') return this.#sources.own(region);
    const path = [...chain, refText(ref)];
    if (chain.includes(refText(ref))) throw new Error(`the identities form a cycle, ${path.join(' -> ')}`);
    if (ref.kind === 'AWSClusterRoleIdentity') {
      const { spec } = existing(ref, await this.#client.get(roleIdentities, ref));
      const source = await this.#credentials(spec.sourceIdentityRef, region, path);
      return this.#sources.role(source, region, assumeRoleRequest(spec));
    }
    const { spec } = existing(ref, await this.#client.get(staticIdentities, ref));
    const secret = await this.#client.get(secrets, { namespace: this.#managerNamespace, name: spec.secretRef });
    return credentialsInSecret(`${this.#managerNamespace}/${spec.secretRef}`, secret && (secret.data ?? {}));
  }
}

function existing<Identity>(ref: IdentityRef, identity: Identity | undefined): Identity {
  if (!identity) throw new Error(`${refText(ref)} does not exist`);
  return identity;
}
