// Settles a shared launch whose result is unknown, after a lost reply or a crash.
import type { Aws } from '../account/aws.ts';
import { CallAbandoned, isAwsError } from '../account/errors.ts';
import { update, type Change } from '../engine/change.ts';
import { type Plan, Problem, type Resource, resource } from '../engine/resource.ts';
import { ownerIdTag, reservationFor } from '../ownership/binding.ts';
import { machineNameTag } from '../tags.ts';
import { instancesBySharedLaunch } from './find.ts';
import type { LaunchData } from './launch-data.ts';
import { type SharedCall, transitions } from './launch-state.ts';
import { launchDeclaration, type MachineScope, type Member } from './machine.ts';
import { replayOnce, sendDelayMs, sendShared, type SharedResult, stubDigest, wasTurnedDown } from './shared-launch.ts';

/** A shared launch, as the journals of its members show it. */
interface SharedProgress {
  id: string;
  call: SharedCall;
  /**
   * - `accepted`: EC2 has accepted the call, so a replay starts nothing.
   * - `incomplete`: no machine has some launch index, so the call was never sent and must not be.
   * - `storing`: all members are there, but some have yet to store their data.
   * - `ready`: each instance would find its data, or be terminated by a member that is being deleted.
   */
  stage: 'accepted' | 'incomplete' | 'storing' | 'ready';
  /** Until this time the call or a replay may have started instances that EC2 does not show. */
  visibleBy: number;
}

export function progressOf(id: string, call: SharedCall, members: Member[]): SharedProgress {
  const answered = members.filter(({ state }) => state.acceptedLaunch === id);
  const waiting = members.filter(({ state }) => state.membership?.id === id && 'call' in state && state.call);
  const visibleBy = Math.max(0, ...[...answered, ...waiting].map(({ state }) => state.visibleBy ?? 0));
  const at = (stage: SharedProgress['stage']): SharedProgress => ({ id, call, stage, visibleBy });
  if (answered.length > 0) return at('accepted');
  if (new Set(waiting.map(({ state }) => state.membership?.launchIndex)).size < call.size) return at('incomplete');
  return at(waiting.every(({ state, deleting }) => deleting || state.data?.complete) ? 'ready' : 'storing');
}

/** Undefined unless the machine has a shared launch to settle. */
export function sharedProgress(scope: MachineScope): SharedProgress | undefined {
  const state = scope.launch.stateAt(Date.now());
  if (!('call' in state) || !state.call || !state.membership) return undefined;
  const { id } = state.membership;
  return progressOf(id, state.call, [{ state, deleting: false }, ...scope.otherMembers(id)]);
}

/** The other members wait for as long as this one's journal says, so the new deadline is saved before the call. */
async function send(aws: Aws, scope: MachineScope, { id, call }: SharedProgress, stub: Buffer): Promise<SharedResult> {
  const { launch, journal } = scope;
  const before = launch.stateAt(Date.now()).visibleBy;
  const sendBy = Date.now() + sendDelayMs(launch.windowMs);
  launch.apply(transitions.holdShared(sendBy + launch.windowMs));
  try {
    await journal.save();
    if (Date.now() >= call.replayBy) throw new Problem('the time for a replay has run out');
    return await sendShared(aws.session, { id, call, stub, sendBy });
  } catch (error) {
    // Had the first call worked, EC2 would have returned its instances without looking for capacity.
    if (isAwsError(error, 'capacity', 'quota')) return { instances: [] };
    if (wasTurnedDown(error) || error instanceof Problem) launch.apply(transitions.holdShared(before));
    throw error instanceof CallAbandoned ? new Problem(error.message) : error;
  }
}

function replay(scope: MachineScope, shared: SharedProgress, stub: Buffer): Change {
  return update(`replay the shared launch ${shared.id}`, ['replay', shared.id], async (aws) => {
    const { instances } = await replayOnce(shared.id, shared.call, () => send(aws, scope, shared, stub));
    scope.launch.apply(transitions.settleShared(instances, { isCertain: false }));
  });
}

/** Once it is done, the machine has its instance or is free to launch one alone. */
export function replayResource(scope: MachineScope, data: LaunchData): Resource {
  const { launch } = scope;
  return resource({
    id: 'replay',
    declaration: launchDeclaration,
    async observe(aws) {
      const state = launch.stateAt(Date.now());
      if (state.name !== 'shared') return undefined;
      const [shown, stub] = await Promise.all([
        aws.read(instancesBySharedLaunch, state.membership.id),
        data.sharedStub(aws),
      ]);
      const shared = sharedProgress(scope);
      return shared && { shared, stage: shown.length > 0 ? 'accepted' : shared.stage, stub: stub?.rebuild() };
    },
    diff(observed, _, now): Plan {
      if (!observed) return {};
      const { shared, stage, stub } = observed;
      const { id, call } = shared;
      if (stage === 'incomplete' || now >= shared.visibleBy) {
        return {
          changes: [
            update(`leave the shared launch ${id}`, ['leave'], () =>
              Promise.resolve(launch.apply(transitions.settleShared([], { isCertain: false }))),
            ),
          ],
        };
      }
      if (stage === 'storing' && !launch.data?.complete && !data.isOutdated) {
        return { changes: [update('store the bootstrap data', ['data'], (aws) => data.store(aws))] };
      }
      // Whoever can edit the journal must not get to launch instances in another namespace's name.
      const reservation = reservationFor(scope.owner.address);
      const isOwn = (call.tags[ownerIdTag] ?? reservation) === reservation && !call.tags[machineNameTag];
      const isUnchanged = isOwn && stub !== undefined && stubDigest(stub) === call.stubDigest;
      if (stage !== 'storing' && isUnchanged && now < call.replayBy) return { changes: [replay(scope, shared, stub)] };
      return { waiting: { why: `waiting for the outcome of the shared launch ${id}`, everyMs: 500 } };
    },
  });
}
