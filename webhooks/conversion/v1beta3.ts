// v1beta3 is v1beta2 as Cluster API's contract v1beta2 wants to read it. Both functions change the object in place.
import { isDeepStrictEqual } from 'node:util';
import { awsManagedControlPlanes } from '../../api/resources.ts';
import { type Fields, isFields } from '../../api/json.ts';
import { type Convertible, takeAnnotation } from './object.ts';

/**
 * Holds the stored `status.initialization` while v1beta3 shows a derived one, so that converting back loses nothing.
 */
export const storedStatusAnnotation = 'aws.cluster.x-k8s.io/stored-status';

/** CAPA and the managers of external infrastructure report readiness only in the older contract's fields. */
function withDerived(stored: unknown, status: Fields, kind: string): unknown {
  const derived = {
    ...(status.ready === true && { provisioned: true }),
    ...(status.initialized === true && kind === awsManagedControlPlanes.kind && { controlPlaneInitialized: true }),
  };
  return Object.keys(derived).length > 0 ? { ...(isFields(stored) && stored), ...derived } : stored;
}

export function toV1beta3(object: Convertible): void {
  const { status } = object;
  // A manifest that was exported as v1beta3 and applied as v1beta2 carries a stale one.
  takeAnnotation(object, storedStatusAnnotation);
  if (!isFields(status)) return;
  const { failureDomains, initialization } = status;
  if (isFields(failureDomains)) {
    status.failureDomains = Object.keys(failureDomains)
      .sort()
      .map((name) => ({ ...(failureDomains[name] as Fields), name }));
  }
  const derived = withDerived(initialization, status, object.kind);
  if (isDeepStrictEqual(derived, initialization)) return;
  status.initialization = derived;
  const annotations = { ...object.metadata?.annotations, [storedStatusAnnotation]: JSON.stringify({ initialization }) };
  object.metadata = { ...object.metadata, annotations };
}

export function fromV1beta3(object: Convertible): void {
  const { status } = object;
  const stored = takeAnnotation(object, storedStatusAnnotation);
  if (!isFields(status)) return;
  if (Array.isArray(status.failureDomains)) {
    const domains = status.failureDomains as { name: string }[];
    status.failureDomains = Object.fromEntries(domains.map(({ name, ...domain }) => [name, domain]));
  }
  // If deriving would no longer give this value, a client has written it, and it must be kept.
  if (!stored || !isDeepStrictEqual(withDerived(stored.initialization, status, object.kind), status.initialization))
    return;
  if (stored.initialization === undefined) delete status.initialization;
  else status.initialization = stored.initialization;
}
