import type { FeatureGates } from '../api/gates.ts';
import type { ObjectPass } from './framework/pass.ts';

export interface ControllerOptions {
  gates: FeatureGates;
  /** With it, AWS and workload clusters are only read, and it is shown each pass that has ended. */
  dryRun?: (pass: ObjectPass) => void;
  /** Only objects with this value of the watch-filter label are reconciled. */
  watchFilter?: string;
  namespace?: string;
  /** Where the manager runs, and where the Secrets of static identities are. */
  ownNamespace: string;
  syncPeriodMs: number;
  consistencyWindowMs: number;
  quotaPercent: number;
  /** How long an instance may run without becoming a node before its machine reports that. */
  bootTimeoutMs: number;
  serviceEndpoints?: string;
  concurrency: { awsCluster: number; awsMachine: number; instanceState: number };
  disabledControllers: string[];
  maxWaitManagedResourcesMs: number;
}
