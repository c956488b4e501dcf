import { deleteData, describeData } from '../bootstrap-data/stored-data.ts';
import { destroy, type Plan, type Resource, resource } from '../engine/resource.ts';
import { asJournalEntries, type MachineNotes } from './notes.ts';

/** Deletes the stored bootstrap data. Run it once the node has joined, or no longer can. */
export function dataCleanupResource(notes: MachineNotes, { optional }: { optional: boolean }): Resource {
  const plan = (): Plan => {
    const data = notes.get('data');
    if (!data) return {};
    const change = destroy(describeData(data), (aws) => deleteData(aws, data));
    return { changes: [{ ...change, notes: asJournalEntries({ data: undefined }) }] };
  };
  return resource({
    id: 'bootstrap-data',
    condition: { type: 'BootstrapDataDeleted', failedReason: 'BootstrapDataDeletionFailed', optional },
    observe: () => Promise.resolve(),
    diff: plan,
    remove: plan,
  });
}
