import { merge, texts, type Tree } from '../../tree.ts';
import { idOf, isGone, notFound } from '../ec2/kinds.ts';
import type { Model } from '../model.ts';

const pendingState = { code: 0, name: 'pending' };
const shuttingDownState = { code: 32, name: 'shutting-down' };

/** A terminated instance is no longer in any network, so filters by VPC or subnet miss it. */
const detached: Tree = {
  ...{ vpcId: null, subnetId: null, privateIpAddress: null, ipAddress: null, iamInstanceProfile: null },
  ...{ privateDnsName: '', dnsName: '', groupSet: [], networkInterfaceSet: [], blockDeviceMapping: [] },
};

/** Instances take time to start and to end. */
export const instanceStates: Model = (region) => {
  const pending = new Set<string>();
  const shuttingDown = new Set<string>();

  async function finish(ids: string[]): Promise<void> {
    for (const { instanceId, associationId } of await region.list('address')) {
      if (ids.some((id) => id === instanceId))
        await region.moto('ec2', 'DisassociateAddress', { AssociationId: associationId });
    }
    await region.moto('ec2', 'TerminateInstances', { InstanceId: ids });
    for (const id of ids) shuttingDown.delete(id);
  }

  return {
    views: {
      instance: (instance) => {
        const id = idOf('instance', instance);
        if (isGone(instance)) return merge(instance, detached);
        if (shuttingDown.has(id)) return { ...instance, instanceState: shuttingDownState };
        return pending.has(id) ? { ...instance, instanceState: pendingState } : instance;
      },
    },
    handlers: {
      'ec2:RunInstances': async (_, next) => {
        const result = await next();
        for (const id of texts(result, 'instancesSet.instanceId'))
          region.mark(pending, id, region.settings.instancePending);
        return result;
      },
      'ec2:TerminateInstances': async ({ params }) => {
        const ids = texts(params, 'InstanceId');
        const found = await region.list('instance', ids);
        const unknown = ids.find((id) => !found.some(({ instanceId }) => instanceId === id));
        if (unknown) throw notFound('instance', unknown);
        const live = texts(
          found.filter((each) => !isGone(each)),
          'instanceId',
        ).filter((id) => !shuttingDown.has(id));
        for (const id of live) shuttingDown.add(id);
        if (live.length > 0) region.after(region.settings.instanceShuttingDown, () => finish(live));
        const instancesSet = found.map((instance) => ({
          instanceId: instance.instanceId,
          previousState: instance.instanceState,
          currentState: isGone(instance) ? instance.instanceState : shuttingDownState,
        }));
        return { instancesSet };
      },
    },
  };
};
