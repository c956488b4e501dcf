// Accidents that go through the webhooks, while the manager runs.
import { ignoring } from '../../../../sandbox/kube/client.ts';
import { isOwning, replace, stored } from './objects.ts';
import type { Accident } from './scene.ts';

export const replaced: Accident = {
  name: 'replaced by their manifests',
  async happen({ tenant: { sandbox, user } }) {
    for (const manifest of user.manifests.filter(isOwning)) await replace(sandbox.kube, manifest, () => manifest);
  },
};

export const wiped: Accident = {
  name: 'annotations wiped',
  async happen({ tenant }) {
    for (const object of (await stored(tenant)).filter(isOwning))
      await tenant.sandbox.kube.patch(object, { metadata: { annotations: null } }).catch(ignoring(404));
  },
};
