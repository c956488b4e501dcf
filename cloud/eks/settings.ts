// The spec's settings as EKS's requests write them. Creation and updates share these.
import type {
  AuthenticationMode,
  CreateClusterRequest,
  EncryptionConfig,
  Logging,
  LogType,
  UpgradePolicyRequest,
  VpcConfigRequest,
} from '@aws-sdk/client-eks';
import type { AWSManagedControlPlaneSpec as Spec } from '../../api/awsmanagedcontrolplane.ts';
import { canonicalBlock } from '../network/cidr.ts';

export function endpointAccessOf({ endpointAccess }: Spec): VpcConfigRequest {
  const endpointPublicAccess = endpointAccess?.public ?? true;
  const blocks = endpointPublicAccess ? (endpointAccess?.publicCIDRs ?? []) : [];
  return {
    endpointPublicAccess,
    endpointPrivateAccess: endpointAccess?.private ?? false,
    publicAccessCidrs: blocks.length > 0 ? [...new Set(blocks.map(canonicalBlock))] : undefined,
  };
}

export function loggingOf({ logging }: Spec): Logging | undefined {
  if (!logging) return undefined;
  const { apiServer: api, audit, authenticator, controllerManager, scheduler } = logging;
  const switches = Object.entries({ api, audit, authenticator, controllerManager, scheduler });
  const setups = [true, false].map((enabled) => ({
    enabled,
    types: switches.filter(([, on = false]) => on === enabled).map(([type]) => type as LogType),
  }));
  return { clusterLogging: setups.filter(({ types }) => types.length > 0) };
}

export function encryptionOf({ encryptionConfig }: Spec): EncryptionConfig[] | undefined {
  const { provider, resources = [] } = encryptionConfig ?? {};
  return provider && resources.length > 0 ? [{ provider: { keyArn: provider }, resources }] : undefined;
}

export function authenticationModeOf({ accessConfig }: Spec): AuthenticationMode | undefined {
  return accessConfig?.authenticationMode?.toUpperCase() as AuthenticationMode | undefined;
}

export function upgradePolicyOf({ upgradePolicy }: Spec): UpgradePolicyRequest | undefined {
  return upgradePolicy && { supportType: upgradePolicy === 'standard' ? 'STANDARD' : 'EXTENDED' };
}

type AutoModeRequest = Pick<CreateClusterRequest, 'computeConfig' | 'storageConfig' | 'kubernetesNetworkConfig'>;

/** EKS refuses a request that does not switch all three capabilities the same way. */
export function autoModeOf({ autoMode }: Spec): AutoModeRequest {
  const { enabled = false, nodePools = [], nodeRoleARN } = autoMode ?? {};
  const pools = { nodePools, nodeRoleArn: nodePools.length > 0 ? nodeRoleARN : undefined };
  return {
    computeConfig: { enabled, ...(enabled && pools) },
    storageConfig: { blockStorage: { enabled } },
    kubernetesNetworkConfig: { elasticLoadBalancing: { enabled } },
  };
}
