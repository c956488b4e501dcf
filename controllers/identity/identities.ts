import { defaultProvider } from '@aws-sdk/credential-provider-node';
import type { IdentityRef } from '../../api/identities.ts';
import type { Credentials } from '../../cloud/account/caller.ts';
import { Problem } from '../../cloud/engine/resource.ts';
import type { Dependencies } from '../shared/dependencies.ts';

export interface IdentityRequest {
  identityRef: IdentityRef | undefined;
  region: string;
  /** The namespace of the object that wants to use the identity. */
  namespace: string;
  dependencies: Dependencies;
}

/** Turns an object's `identityRef` into credentials. */
export class Identities {
  readonly #own: Credentials = { key: 'manager', provider: defaultProvider() };

  credentials({ identityRef }: IdentityRequest): Promise<Credentials> {
    if (identityRef && identityRef.kind !== 'AWSClusterControllerIdentity') {
      throw new Problem(`identityRef.kind ${identityRef.kind} is not supported`, 'CredentialProviderBuildFailed');
    }
    return Promise.resolve(this.#own);
  }
}
