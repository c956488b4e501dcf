import type { Cluster } from '@aws-sdk/client-eks';
import type { Aws } from '../account/aws.ts';
import { isOutstanding } from '../engine/attempts.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import {
  createOidcProvider,
  deleteOidcProvider,
  type OidcProvider,
  oidcProviderArn,
  oidcProviderByArn,
  providerKey,
  retagOidcProvider,
  stsAudience,
} from '../iam/oidc-provider.ts';
import { cloudProviderTag, clusterTag, ownerIdTag } from '../tags.ts';
import { clusterTags, ownsCluster } from './cluster.ts';
import { clusterByName } from './lookups.ts';
import type { EksScope } from './scope.ts';

export const oidcProviderCondition = { type: 'OIDCProviderReady', failedReason: 'OIDCProviderReconciliationFailed' };

const id = 'oidc-provider';
/** The provider's ARN, which has to outlast a cluster that is deleted from outside. */
const note = 'oidc-provider';

interface Observed {
  arn?: string;
  provider?: OidcProvider;
}

/** Registers the cluster's issuer in IAM. Its output has the provider's ARN for as long as the spec asks for one. */
export function oidcProviderResource(
  scope: EksScope,
  cluster: Resource<Cluster>,
  mayWriteIam: boolean,
): Resource<{ arn?: string }> | undefined {
  const isWanted = scope.spec.associateOIDCProvider;
  // The note goes when AWS shows no provider, which a new one may only be hidden from.
  if (!isWanted && !scope.notes.get(note) && !isOutstanding(scope.notes, id, providerKey)) return undefined;
  return resource({
    id,
    condition: oidcProviderCondition,
    needs: { cluster },
    observe: (aws) => (mayWriteIam ? observe(aws, scope) : Promise.resolve<Observed>({})),
    diff(observed): Plan<{ arn?: string }> {
      if (!mayWriteIam) return { blocked: { why: 'spec.associateOIDCProvider needs the feature gate EKSEnableIAM' } };
      return isWanted ? planProvider(scope, observed) : { ...planRemoval(scope, observed), output: {} };
    },
    remove: (observed) => planRemoval(scope, observed),
  });
}

async function observe(aws: Aws, scope: EksScope): Promise<Observed> {
  const cluster = await aws.read(clusterByName, scope.name);
  const issuer = cluster && ownsCluster(scope, cluster) ? cluster.identity?.oidc?.issuer : undefined;
  const arn = issuer ? oidcProviderArn(aws, issuer) : scope.notes.get(note);
  return { arn, provider: arn ? await aws.read(oidcProviderByArn, arn) : undefined };
}

function ownsProvider({ owner, name, adopts }: EksScope, { tags }: OidcProvider): boolean {
  if (tags[ownerIdTag] !== undefined) return tags[ownerIdTag] === owner.id;
  return adopts && [cloudProviderTag(name), clusterTag(name)].some((key) => tags[key] === 'owned');
}

function planProvider(scope: EksScope, { arn, provider }: Observed): Plan<{ arn?: string }> {
  if (!arn) return { waiting: { why: `EKS cluster ${scope.name} has no OIDC issuer yet` } };
  const notes = { [note]: arn };
  if (!provider) return { notes, changes: [createOidcProvider(arn, clusterTags(scope))] };
  if (!provider.audiences.includes(stsAudience)) {
    return { blocked: { why: `${arn} exists without the audience ${stsAudience}; add it` } };
  }
  if (!ownsProvider(scope, provider)) return { output: { arn } };
  const changes = retagOidcProvider(arn, provider.tags, clusterTags(scope), scope.owner.appliedTagKeys);
  return { output: { arn }, notes, changes };
}

function planRemoval(scope: EksScope, { arn, provider }: Observed): Plan {
  if (arn && provider && ownsProvider(scope, provider)) return { changes: [deleteOidcProvider(arn)], found: true };
  return { notes: { [note]: undefined }, found: !!provider };
}
