import type { Aws } from '../account/aws.ts';
import { CallAbandoned, isAwsError } from '../account/errors.ts';
import { keyed, update, type Change } from '../engine/change.ts';
import { type Plan, Problem, type Resource, resource } from '../engine/resource.ts';
import { ownerIdTag, reservationFor } from '../ownership/binding.ts';
import { machineNameTag } from '../tags.ts';
import {
  type Outcome,
  replayOnce,
  sendDelayMs,
  sendShared,
  type SharedCall,
  stubDigest,
  wasTurnedDown,
} from './batches.ts';
import { instancesByBatch } from './find.ts';
import type { LaunchData } from './launch-data.ts';
import { instanceCondition, type MachineScope } from './machine.ts';
import { type Roster, rosterOf } from './roster.ts';

interface HeldSeat extends Roster {
  batch: string;
  call: SharedCall;
}

function heldSeat(scope: MachineScope): HeldSeat | undefined {
  const { notes } = scope;
  const [seat, call] = [notes.get('seat'), notes.get('call')];
  if (!seat || !call) return undefined;
  const machines = [{ notes, deleting: false }, ...scope.batchmates(seat.batch)];
  return { batch: seat.batch, call, ...rosterOf(seat.batch, call.size, machines) };
}

/** Until when an instance may turn up in the machine's seat, if it holds one. */
export function seatOpenUntil(scope: MachineScope): number | undefined {
  return heldSeat(scope)?.openUntil;
}

/** The other machines keep their seats for as long as this one's note says, so it is saved before the call. */
async function send(aws: Aws, { notes }: MachineScope, { batch, call }: HeldSeat, stub: Buffer): Promise<Outcome> {
  const before = notes.get('unseenUntil');
  const sendBy = Date.now() + sendDelayMs(notes.windowMs);
  notes.set({ unseenUntil: sendBy + notes.windowMs });
  try {
    await notes.save();
    if (Date.now() >= call.replayBy) throw new Problem('the time for a replay has run out');
    return await sendShared(aws.session, { batch, call, stub, sendBy });
  } catch (error) {
    // EC2 answers a token that it has served with that call's instances, and looks for no capacity.
    if (isAwsError(error, 'capacity', 'quota')) return { instances: [] };
    if (wasTurnedDown(error) || error instanceof Problem) notes.set({ unseenUntil: before });
    throw error instanceof CallAbandoned ? new Problem(error.message) : error;
  }
}

function replay(scope: MachineScope, seat: HeldSeat, stub: Buffer): Change {
  return update(
    `replay the shared launch ${seat.batch}`,
    keyed(['replay', seat.batch], async (aws) => {
      const { instances } = await replayOnce(seat.batch, seat.call, () => send(aws, scope, seat, stub));
      scope.notes.settleSeat(instances, { watchSeat: true });
    }),
  );
}

/**
 * Settles a shared launch whose outcome is unknown, after a lost reply or a crash. Once it is done, the machine has its
 * instance or is free to launch one alone.
 */
export function replayResource(scope: MachineScope, data: LaunchData): Resource {
  const { notes } = scope;
  return resource({
    id: 'replay',
    condition: instanceCondition,
    async observe(aws) {
      const batch = notes.get('call') && notes.get('seat')?.batch;
      if (!batch) return undefined;
      const [shown, stub] = await Promise.all([aws.read(instancesByBatch, batch), data.sharedStub(aws)]);
      const seat = heldSeat(scope);
      return seat && { seat, state: shown.length > 0 ? 'taken' : seat.state, stub: stub?.rebuild() };
    },
    diff(observed): Plan {
      if (!observed) return {};
      const { seat, state, stub } = observed;
      if (state === 'broken' || Date.now() >= seat.openUntil) {
        const leave = (): Promise<void> => Promise.resolve(notes.leaveBatch({ watchSeat: true }));
        return { changes: [update(`leave the shared launch ${seat.batch}`, keyed(['leave', seat.batch], leave))] };
      }
      if (state === 'gathering' && !notes.get('data')?.complete && !data.isOutdated) {
        return {
          changes: [
            update(
              'store the bootstrap data',
              keyed(['data'], (aws) => data.store(aws)),
            ),
          ],
        };
      }
      // Whoever can edit the journal must not get to launch instances in another namespace's name.
      const reservation = reservationFor(scope.owner.address);
      const isOwn = (seat.call.tags[ownerIdTag] ?? reservation) === reservation && !seat.call.tags[machineNameTag];
      const isUnchanged = isOwn && stub !== undefined && stubDigest(stub) === seat.call.stubDigest;
      if (state !== 'gathering' && isUnchanged && Date.now() < seat.call.replayBy) {
        return { changes: [replay(scope, seat, stub)] };
      }
      return { waiting: { why: `waiting for the outcome of the shared launch ${seat.batch}`, everyMs: 500 } };
    },
  });
}
