import type { S3Bucket } from '../../api/awscluster.ts';
import { unless } from '../account/errors.ts';
import { type Change, destroy, type Resource, resource, update } from '../engine/resource.ts';
import { flag } from '../journal/codecs.ts';
import { entry, note } from '../journal/entry.ts';
import { deleteObject, listObjects } from '../storage/objects.ts';
import type { LaunchTemplate } from './launch-template.ts';
import { poolOwns, type PoolScope } from './scope.ts';
import { findTemplate, listVersions } from './template-lookups.ts';
import { type Bootstrap, objectKey, objectPrefix, store } from './user-data.ts';

/** Set once the pool has stored data, so that its objects are still pruned after it has stopped doing so. */
const storedEntry = entry('stored-data', flag);

/**
 * The pool's bootstrap data in the cluster's bucket: one object for each different data among the template's versions.
 * Without `bootstrap` it can only be torn down.
 */
export function objectsResource(
  scope: PoolScope,
  bucket: S3Bucket,
  needs: { template: Resource<LaunchTemplate>; pruning?: Resource },
  bootstrap?: Bootstrap,
): Resource {
  const prefix = objectPrefix(scope.name);
  /** What `bestEffortDeleteObjects` let stay in this pass. */
  const refused = new Set<string>();
  const deletions = (keys: string[]): Change[] =>
    keys
      .filter((key) => !refused.has(key))
      .map((key) =>
        destroy(`object ${key} in bucket ${bucket.name}`, async (aws) => {
          if (!(await deleteObject(aws, bucket, key))) refused.add(key);
        }),
      );

  return resource({
    id: 'objects',
    condition: { type: 'BootstrapDataStored', failedReason: 'StorageFailed' },
    needs,
    async observe(aws, { template }) {
      if (bootstrap && !bootstrap.storage && !scope.notes.get(storedEntry)) return undefined;
      if (!template) {
        // Clusters can share a bucket, and then the prefix is that of whoever has the template.
        const holder = await findTemplate(aws, scope.name);
        if (holder && !poolOwns(scope, holder.Tags)) return undefined;
        const listing = listObjects(aws, bucket, prefix);
        const lenient = bucket.bestEffortDeleteObjects || !scope.notes.get(storedEntry);
        return { keys: (await (lenient ? unless(listing, 'denied') : listing)) ?? [], used: [] };
      }
      // Objects are listed first, so that none is seen without the version that was written after it.
      const keys = await listObjects(aws, bucket, prefix);
      if (template.inherited) return { keys, used: keys };
      const versions = await listVersions(aws, template.id, template.version);
      // A list that lags would make the objects of the newest versions look unused.
      if (!versions.some(({ number }) => number === template.version)) return { keys, used: keys };
      return { keys, used: versions.map(({ bootstrapHash }) => prefix + bootstrapHash) };
    },
    diff:
      bootstrap &&
      ((found) => {
        if (!found) return {};
        const current = objectKey(scope.name, bootstrap);
        const restore = update(`put object ${current} into bucket ${bucket.name}`, (aws) =>
          store(aws, scope.name, bootstrap),
        );
        const missing = bootstrap.storage && !found.keys.includes(current);
        const unused = found.keys.filter((key) => key !== current && !found.used.includes(key));
        return { notes: [note(storedEntry, true)], changes: [...(missing ? [restore] : []), ...deletions(unused)] };
      }),
    remove: (found) => ({ changes: deletions(found?.keys ?? []) }),
  });
}
