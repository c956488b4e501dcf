import { DeleteVolumeCommand, type Volume } from '@aws-sdk/client-ec2';
import { deleteVolumesAnnotation } from '../../api/annotations.ts';
import { ec2 } from '../account/services.ts';
import { declareResource } from '../declarations/declaration.ts';
import { allow } from '../declarations/grants.ts';
import { apiCall, type Change, destroy } from '../engine/change.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import { ec2Listing } from '../inventory/ec2-listing.ts';
import { cloudProviderTag, tagValue } from '../tags.ts';
import { describeVolumes, volumesByTagKey } from './lookups.ts';
import { findNamesake } from './namesakes.ts';
import { hasClusterTag, listSome, teardownCondition, type TeardownScope } from './scope.ts';

const persistentVolumeTags = ['kubernetes.io/created-for/pv/name', 'CSIVolumeName'];

const idsOf = (volumes: Volume[]): string => listSome(volumes.map(({ VolumeId = '' }) => VolumeId));

function deleteVolume({ VolumeId }: Volume, what = 'volume'): Change {
  return destroy(`${what} ${VolumeId}`, apiCall(ec2, new DeleteVolumeCommand({ VolumeId })));
}

const declaration = declareResource({
  condition: teardownCondition,
  permissions: {
    core: [
      allow('ec2', 'DescribeVolumes'),
      allow('ec2', 'DeleteVolume', { for: 'removing what a workload cluster leaves' }),
    ],
  },
  listing: ec2Listing({
    kind: 'volume',
    order: { stage: 'used-by-compute', position: 5 },
    describe: describeVolumes,
    deletion: deleteVolume,
    details: ({ State }) => ({ isPart: State !== 'available' }),
  }),
});

/**
 * A volume is in no VPC, so it is provably the cluster's only if no other cluster in the region has its name, and only
 * if it is not from before `since`: an earlier cluster of this name may have left it on purpose.
 */
export function volumesResource(scope: TeardownScope, since: Date): Resource {
  return resource({
    id: 'persistent-volumes',
    declaration,
    async observe(aws) {
      const tagged = await aws.read(volumesByTagKey, cloudProviderTag(scope.network.cloudProviderName));
      const volumes = tagged.filter(
        ({ Tags, State }) =>
          hasClusterTag(scope, Tags) &&
          persistentVolumeTags.some((key) => tagValue(Tags, key) !== undefined) &&
          !State?.startsWith('delet'),
      );
      return { volumes, namesake: volumes.length > 0 ? await findNamesake(aws, scope, 'region') : undefined };
    },
    remove({ volumes, namesake }): Plan {
      const keep = `remove the annotation ${deleteVolumesAnnotation} to keep them`;
      if (namesake) {
        const why = `volumes ${idsOf(volumes)} may belong to another cluster of this name, which has ${namesake}; ${keep}`;
        return { blocked: { why, reason: 'AmbiguousOwnership' } };
      }
      const older = volumes.filter(({ CreateTime = since }) => CreateTime < since);
      if (older.length > 0) {
        const why = `volumes ${idsOf(older)} are older than this object, so may be an earlier cluster's; ${keep}, or set it to all`;
        return { blocked: { why, reason: 'AmbiguousOwnership' } };
      }
      const attached = volumes.filter(({ State }) => State === 'in-use');
      const free = volumes.filter((volume) => !attached.includes(volume));
      const changes = free.map((volume) => deleteVolume(volume, 'persistent volume'));
      if (attached.length === 0) return { changes };
      return { changes, waiting: { why: `volumes ${idsOf(attached)} are still attached`, everyMs: 2000 } };
    },
  });
}
