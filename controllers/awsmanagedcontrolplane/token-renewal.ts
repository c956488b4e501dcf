import type { AWSManagedControlPlane } from '../../api/awsmanagedcontrolplane.ts';
import { awsManagedControlPlanes, clusters } from '../../api/resources.ts';
import { isConflict } from '../../runtime/client.ts';
import { done, failed, type Outcome, type Pass, requeueAfter } from '../../runtime/controller.ts';
import { messageOf } from '../../runtime/errors.ts';
import { keyOf, refOf, type Secret, secrets } from '../../runtime/objects.ts';
import type { ControllerContext } from '../framework/context.ts';
import { Dependencies } from '../framework/dependencies.ts';
import { hasAnnotation, isWatched, pausedAnnotation } from '../framework/metadata.ts';
import {
  adminContent,
  isOwnedBy,
  kubeconfigIn,
  kubeconfigInformer,
  renewAtAnnotation,
  withContent,
} from './kubeconfig-secrets.ts';
import { provenServer } from './proven-server.ts';

const suffix = '-kubeconfig';
const controllerName = 'ekstoken';
const retryMs = 10_000;

function controlPlaneName({ metadata }: Secret): string | undefined {
  return metadata.ownerReferences?.find(({ kind }) => kind === awsManagedControlPlanes.kind)?.name;
}

/** A Secret that CAPA wrote does not say when its credentials end, so it is due at once. */
function msUntilDue({ metadata }: Secret): number {
  return Date.parse(metadata.annotations?.[renewAtAnnotation] ?? '') - Date.now() || 0;
}

/**
 * Renews the token in each `<cluster>-kubeconfig` Secret. It has a queue of its own, so no failure or backlog of a
 * control plane can let a token expire.
 */
export function addTokenRenewal(context: ControllerContext): void {
  const { manager, options } = context;
  const kubeconfigs = kubeconfigInformer(context);
  const controlPlanes = manager.informer(awsManagedControlPlanes);
  const owners = manager.informer(clusters);
  const watched = new Map<string, Dependencies>();
  const controller = manager.controller({ name: controllerName, concurrency: 10, reconcile });

  function mayRenew(controlPlane: AWSManagedControlPlane): boolean {
    return isWatched(controlPlane, options.watchFilter) && !hasAnnotation(controlPlane, pausedAnnotation);
  }

  async function reconcile(key: string, pass: Pass): Promise<Outcome> {
    watched.get(key)?.clear();
    watched.delete(key);
    const cached = kubeconfigs.get(key);
    const name = cached && controlPlaneName(cached);
    if (!cached || !name) return done;

    const dependencies = new Dependencies(() => controller.enqueue(key));
    watched.set(key, dependencies);
    const controlPlaneKey = keyOf({ metadata: { ...cached.metadata, name } });
    // `<cluster>-user-kubeconfig` has no token. It is skipped here, since its name matches no Cluster.
    const isActive = dependencies.get(owners, key.slice(0, -suffix.length), ({ spec }) => !spec.paused);
    const controlPlane =
      dependencies.get(controlPlanes, controlPlaneKey, mayRenew) && controlPlanes.get(controlPlaneKey);
    if (!isActive || !controlPlane) return done;
    if (msUntilDue(cached) > 0) return requeueAfter(msUntilDue(cached));

    // Credentials for one account may be slow to come, and must not hold up another's.
    pass.releaseWorker();
    try {
      await renew(context, key, controlPlane, dependencies);
      return requeueAfter(retryMs);
    } catch (error) {
      if (isConflict(error)) return requeueAfter(100);
      const message = `cannot renew the token in the Secret ${refOf(key).name}: ${messageOf(error)}`;
      manager.events.record(controlPlane, 'Warning', 'TokenRenewalFailed', message);
      return failed(error, retryMs);
    }
  }

  kubeconfigs.onChange((current, previous) => {
    const secret = current ?? previous;
    if (secret?.metadata.name.endsWith(suffix)) controller.enqueue(keyOf(secret));
  });
}

async function renew(
  { manager, identities, sessions, workloads }: ControllerContext,
  key: string,
  controlPlane: AWSManagedControlPlane,
  dependencies: Dependencies,
): Promise<void> {
  const { namespace = '', name } = refOf(key);
  const { identityRef, region = '' } = controlPlane.spec;
  const session = await sessions.open(
    await identities.credentials({ identityRef, region, namespace, dependencies }),
    region,
  );
  const secret = await manager.client.get(secrets, { namespace, name });
  const found = kubeconfigIn(secret);
  // The control plane's own pass repairs a Secret that is damaged.
  if (!secret || !found || found.command || !isOwnedBy(secret, controlPlane) || msUntilDue(secret) > 0) return;
  const server = await provenServer(session, controlPlane, controllerName);
  if (!server) throw new Error("its EKS cluster is not shown to be this control plane's");
  await manager.client.update(secrets, withContent(secret, await adminContent(server, session)));
  workloads.recheck({ namespace, name: name.slice(0, -suffix.length) });
}
