import type { FeatureGates } from '../api/gates.ts';
import type { Session } from '../cloud/account/session.ts';
import type { Report } from '../cloud/engine/report.ts';
import type { PassConditions } from './framework/conditions.ts';
import type { ManagedObject } from './framework/draft.ts';
import type { ObjectJournal } from './framework/object-journal.ts';

/** What a pass has found, as a dry run shows it. */
export interface PassResult {
  object: ManagedObject;
  journal: ObjectJournal;
  conditions: PassConditions;
  errors: unknown[];
  reports: Report[];
  /** Undefined if the pass did not connect to AWS. */
  session: Session | undefined;
}

export interface ControllerOptions {
  gates: FeatureGates;
  /** With it, AWS and workload clusters are only read, and it is shown each pass that has ended. */
  dryRun?: (pass: PassResult) => void;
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
