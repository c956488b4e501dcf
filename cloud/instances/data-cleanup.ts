import { storedDataDeclaration } from '../bootstrap-data/declaration.ts';
import { ownsData } from '../bootstrap-data/ownership.ts';
import { deleteData, describeData } from '../bootstrap-data/stored-data.ts';
import { declareTask } from '../declarations/declaration.ts';
import { destroy } from '../engine/change.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import { transitions } from './launch-state.ts';
import type { MachineScope } from './machine.ts';

const optionalCleanup = declareTask({ ...storedDataDeclaration.condition, optional: true });

/** Deletes the stored bootstrap data. Run it once the node has joined, or no longer can. */
export function dataCleanupResource(scope: MachineScope, { optional }: { optional: boolean }): Resource {
  const { launch } = scope;
  const plan = (isOwn: boolean, now: number): Plan => {
    const { data } = launch;
    if (!data) return {};
    const forgotten = launch.notesFor(transitions.recordData(undefined), now);
    // Data that belongs to another machine is only dropped from the journal.
    if (!isOwn) return { notes: forgotten };
    return { changes: [{ ...destroy(describeData(data), [data], (aws) => deleteData(aws, data)), notes: forgotten }] };
  };
  return resource({
    id: 'bootstrap-data',
    declaration: optional ? optionalCleanup : storedDataDeclaration,
    async observe(aws) {
      const { data } = launch;
      return data !== undefined && ownsData(aws, scope, data);
    },
    diff: (isOwn, _, now) => plan(isOwn, now),
    remove: plan,
  });
}
