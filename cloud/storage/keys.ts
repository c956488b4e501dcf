// The keys of bootstrap data in a bucket: CAPA's key, then `_<namespace>_<cluster>`. No Kubernetes name has an
// underscore. The cluster comes last, so that a policy that grants CAPA's keys by their start grants these too.
import { namespaceOf } from '../ownership/binding.ts';

/** Where bootstrap data lives, by who reads it. */
export const keyPrefixes = { controlPlane: 'control-plane/', node: 'node/', pool: 'machine-pool/' };

/** `cluster` is `<namespace>/<name>`. The name can come from an edited journal, and must not bring in a wildcard. */
export function clusterSuffix(cluster: string): string {
  const namespace = namespaceOf(cluster);
  return `_${namespace}_${cluster.slice(namespace.length + 1).replace(/[^a-z0-9.-]/g, '-')}`;
}

/** The suffix of a key, or of a policy's pattern for keys. CAPA's and format 1's have none. */
export function suffixIn(key: string): string | undefined {
  return /_[a-z0-9-]+_[a-z0-9.-]+$/.exec(key)?.[0];
}

/** Whether a policy's pattern can match bootstrap data. It goes by the text before any wildcard or variable. */
export function reachesBootstrapData(pattern: string): boolean {
  const [start = ''] = pattern.split(/[*?$]/, 1);
  return Object.values(keyPrefixes).some((prefix) => start.startsWith(prefix) || prefix.startsWith(start));
}
