import type { Recording } from '../support/recording.ts';

/** A moment at which the manager of a cluster is killed. Each has an account and a region of its own. */
export interface Moment {
  name: string;
  account: string;
  region: string;
  /** All EKS clusters share one API server, so only one of them may write to aws-auth and the CNI. */
  ownsEksWorkload?: boolean;
  reach(site: Recording): Promise<void>;
}
