import type { Kube, Ref } from '../../../sandbox/kube/client.ts';
import type { Tree } from '../../../sandbox/tree.ts';

/**
 * A merge patch that may drop annotations and filled-in ids, as restoring an older backup does. The webhook would put
 * them back, so the patch is sent under the manager's own field manager.
 */
export async function lose(kube: Kube, object: Ref, patch: Tree): Promise<void> {
  await kube.send('PATCH', `${kube.path(object)}?fieldManager=capstan`, patch, 'application/merge-patch+json');
}
