import type { ControllerOptions } from '../../controllers/options.ts';
import { shardLeaseName, type ElectionOptions } from '../../runtime/election.ts';
import type { Flags } from './flags.ts';
import { resolveGates } from './gates.ts';

/** An EKS token lasts 15 minutes, and the periodic pass is what renews it. */
const maxEksSyncPeriodMs = 10 * 60_000;

export function controllerOptions(flags: Flags, ownNamespace: string): ControllerOptions {
  const gates = resolveGates(flags.featureGates);
  if (gates.EKS && flags.syncPeriod > maxEksSyncPeriodMs) {
    throw new Error('--sync-period may be at most 10m while the EKS feature gate is on, or EKS tokens would expire');
  }
  return {
    gates,
    ownNamespace,
    namespace: flags.namespace || undefined,
    watchFilter: flags.watchFilter || undefined,
    serviceEndpoints: flags.serviceEndpoints || undefined,
    disabledControllers: flags.disableControllers ?? [],
    concurrency: {
      awsCluster: flags.awsclusterConcurrency,
      awsMachine: flags.awsmachineConcurrency,
      instanceState: flags.instanceStateConcurrency,
    },
    syncPeriodMs: flags.syncPeriod,
    consistencyWindowMs: flags.awsConsistencyWindow,
    quotaPercent: flags.awsQuotaPercent,
    bootTimeoutMs: flags.bootTimeout,
    maxWaitManagedResourcesMs: flags.maxWaitManagedResources,
  };
}

export function electionOptions(flags: Flags, ownNamespace: string): ElectionOptions | undefined {
  if (!flags.leaderElect) return undefined;
  if (flags.leaderElectLeaseDuration <= flags.leaderElectRenewDeadline) {
    throw new Error('--leader-elect-lease-duration must be longer than --leader-elect-renew-deadline');
  }
  if (flags.leaderElectRenewDeadline <= flags.leaderElectRetryPeriod * 1.2) {
    throw new Error('--leader-elect-renew-deadline must be longer than 1.2 times --leader-elect-retry-period');
  }
  return {
    // CAPA's name, so that CAPA and Capstan never lead at the same time.
    name: shardLeaseName('controller-leader-elect-capa', [flags.namespace, flags.watchFilter]),
    namespace: flags.leaderElectNamespace || ownNamespace,
    leaseDurationMs: flags.leaderElectLeaseDuration,
    renewDeadlineMs: flags.leaderElectRenewDeadline,
    retryPeriodMs: flags.leaderElectRetryPeriod,
  };
}
