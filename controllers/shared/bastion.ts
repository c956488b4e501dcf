import type { AWSClusterStatus } from '../../api/awscluster.ts';
import type { Instance } from '../../cloud/instances/lookups.ts';
import { fromTagList } from '../../cloud/tags.ts';

/** Undefined leaves the status as it was: the pass did not get as far as the bastion. */
export function recordBastion(status: Pick<AWSClusterStatus, 'bastion'>, instance: Instance | null | undefined): void {
  if (instance === undefined) return;
  const primary = instance?.interfaces[0];
  status.bastion = instance
    ? {
        id: instance.id,
        instanceState: instance.state,
        type: instance.type,
        imageId: instance.imageId,
        subnetId: instance.subnetId,
        availabilityZone: instance.zone,
        securityGroupIds: primary?.groupIds,
        privateIp: primary?.privateIp,
        publicIp: primary?.publicIp,
        ipv6Address: primary?.ipv6Addresses[0],
        tags: fromTagList(instance.Tags),
      }
    : undefined;
}
