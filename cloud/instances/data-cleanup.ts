import { ownsData } from '../bootstrap-data/ownership.ts';
import { deleteData, describeData } from '../bootstrap-data/stored-data.ts';
import { destroy, keyed } from '../engine/change.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import type { MachineScope } from './machine.ts';
import { asJournalEntries } from './notes.ts';

/** Deletes the stored bootstrap data. Run it once the node has joined, or no longer can. Another's is only forgotten. */
export function dataCleanupResource(scope: MachineScope, { optional }: { optional: boolean }): Resource {
  const { notes } = scope;
  const plan = (isOwn: boolean): Plan => {
    const data = notes.get('data');
    if (!data) return {};
    const forgotten = asJournalEntries({ data: undefined });
    if (!isOwn) return { notes: forgotten };
    const change = destroy(
      describeData(data),
      keyed([data], (aws) => deleteData(aws, data)),
    );
    return { changes: [{ ...change, notes: forgotten }] };
  };
  return resource({
    id: 'bootstrap-data',
    condition: { type: 'BootstrapDataDeleted', failedReason: 'BootstrapDataDeletionFailed', optional },
    async observe(aws) {
      const data = notes.get('data');
      return data !== undefined && ownsData(aws, scope, data);
    },
    diff: plan,
    remove: plan,
  });
}
