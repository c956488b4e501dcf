/** How the modelled AWS behaves. Times are in milliseconds. */
export interface Settings {
  /** The least time until a reply; the time that moto takes counts towards it. */
  readLatency: number;
  writeLatency: number;
  runInstancesLatency: number;
  /** Whether the EC2 and ELB request quotas apply. */
  quotas: boolean;
  natPending: number;
  natDeleting: number;
  balancerProvisioning: number;
  instancePending: number;
  instanceShuttingDown: number;
  /** How long a new EC2 resource is missing from describes and not found by other calls. */
  lag: number;
  /** The most items on a page of an EC2 or ELB describe, whatever the caller asks for. */
  pageSize: number;
  /** The most instances that one RunInstances call can start. */
  launchCapacity: number;
  /** IAM actions, with wildcards. Every other call is denied. */
  allowedActions: string[];
}

export const defaultSettings: Settings = {
  readLatency: 0,
  writeLatency: 0,
  runInstancesLatency: 0,
  quotas: false,
  natPending: 0,
  natDeleting: 0,
  balancerProvisioning: 0,
  instancePending: 0,
  instanceShuttingDown: 0,
  lag: 0,
  pageSize: Infinity,
  launchCapacity: Infinity,
  allowedActions: ['*'],
};

/** A wait that lasts until `finishWaits()`. */
export const untilFinished = Infinity;
