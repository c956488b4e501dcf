import type { Limits } from '../runtime/client.ts';

/** A tenant can point a kubeconfig at any server, so replies may be huge or endless. */
export const workloadLimits: Limits = {
  // Leaves 80 KiB for each object of a full page. Nodes and pods have 5 to 30.
  pageSize: 100,
  replyMiB: 8,
  mibPerSecond: 8,
  // Kubernetes supports 5,000 Nodes.
  listObjects: 20_000,
  listPages: 1000,
  listSeconds: 180,
  wholeListMiB: 16,
  retryAfterSeconds: 2,
};
