import pLimit from 'p-limit';
import type { ResourceType } from '../../api/kind.ts';
import { bootstrapKinds, clusterKinds, computeKinds } from '../../api/resources.ts';
import { addControllers } from '../../controllers/index.ts';
import type { ControllerOptions, PassResult } from '../../controllers/options.ts';
import type { ManagedObject } from '../../controllers/framework/draft.ts';
import type { Controller, ControllerOptions as Queue } from '../../runtime/controller.ts';
import { KubeConfig } from '../../runtime/kubeconfig.ts';
import { createLogger } from '../../runtime/log.ts';
import { Manager } from '../../runtime/manager.ts';
import { keyOf } from '../../runtime/objects.ts';
import type { Overlay } from './overlay.ts';

/** Each kind comes after those whose status or Secrets it reads. */
export const plannedTypes: ResourceType<ManagedObject>[] = Object.values({
  ...clusterKinds,
  ...bootstrapKinds,
  ...computeKinds,
});

export interface Rehearsed {
  object: ManagedObject;
  /** False if a feature gate turns the kind's controller off. */
  hasController: boolean;
  /** Absent where the controller left the object alone. */
  pass: PassResult | undefined;
}

const passesAtOnce = 500;

/** A manager whose controllers never start: each runs only when asked, for one object at a time. */
class IdleManager extends Manager {
  readonly queues = new Map<string, Queue>();

  override controller(queue: Queue): Controller {
    this.queues.set(queue.name, queue);
    return super.controller(queue);
  }

  override whileLeading(): void {
    // A plan calls the controllers itself, so their queues and timers are never started.
  }

  /** Resolves once the caches are filled. The manager then lasts as long as the process. */
  fillCaches(): Promise<AbortSignal> {
    return new Promise((resolve, reject) => {
      super.whileLeading(resolve);
      this.run(new AbortController().signal).catch(reject);
    });
  }
}

/** Gives each selected object one pass of its real controller, as a dry run. */
export function rehearse(
  overlay: Overlay,
  options: ControllerOptions,
  isSelected: (object: ManagedObject) => boolean,
): Promise<Rehearsed[]> {
  const log = createLogger({ verbosity: 0, format: 'text', write: () => undefined });
  const manager = new IdleManager({ kubeconfig: new KubeConfig(), client: overlay, namespace: options.namespace, log });
  const passes = new Map<string | undefined, PassResult>();
  addControllers(manager, { ...options, dryRun: (pass) => passes.set(pass.object.metadata.uid, pass) });
  const informers = plannedTypes.map((type) => manager.informer(type));

  const work = manager.fillCaches().then(async (signal) => {
    const run = { log, signal, background: false, releaseWorker: (): void => undefined };
    // The identity controller goes first, since it makes the default identity if there is none.
    await manager.queues.get('identity')?.reconcile('all', run);
    const results: Rehearsed[] = [];
    for (const informer of informers) {
      const queue = manager.queues.get(informer.type.kind.toLowerCase());
      const objects = informer
        .list()
        .filter(isSelected)
        .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
      await pLimit(passesAtOnce).map(objects, (object) => queue?.reconcile(keyOf(object), run));
      for (const object of objects)
        results.push({ object, hasController: !!queue, pass: passes.get(object.metadata.uid) });
    }
    return results;
  });
  return Promise.race([work, overlay.failure]);
}
