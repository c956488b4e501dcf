import { randomUUID } from 'node:crypto';
import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import type { Aws } from '../account/aws.ts';
import { type AwsError, isAwsError, required } from '../account/errors.ts';
import { ec2 } from '../account/services.ts';
import { sha256 } from '../digests.ts';
import { createIdempotent } from '../engine/change.ts';
import { Detour, Problem, type Resource, resource } from '../engine/resource.ts';
import { ownerIdTag, reservationFor } from '../ownership/binding.ts';
import { machineNameTag } from '../tags.ts';
import type { LaunchData } from './launch-data.ts';
import { launchQueue, type Seat } from './launch-queue.ts';
import { type Instance, toInstance } from './lookups.ts';
import { instanceCondition, type MachineScope, machineTags } from './machine.ts';
import { instanceResourceId, launchKey } from './notes.ts';
import { describeOffer } from './offers.ts';
import { type BaseRequest, type Prepared, withTags } from './request.ts';

const maxTags = 50;

/** One pass's try at launching a machine's instance. Call `arrange`, run `resource`, and always call `end`. */
export class Launch {
  readonly #scope: MachineScope;
  readonly #prepared: Prepared;
  readonly #data: LaunchData;
  /** An earlier request may have worked, so its token must be kept whatever AWS says to this one. */
  readonly #isReplay: boolean;
  #seat: Seat | undefined;

  constructor(scope: MachineScope, prepared: Prepared, data: LaunchData) {
    this.#scope = scope;
    this.#prepared = prepared;
    this.#data = data;
    this.#isReplay = scope.notes.isUnanswered;
  }

  /** Waits for a turn if the launch can be shared, and notes where the data will go, so that one save stores all. */
  async arrange(aws: Aws): Promise<void> {
    const { notes } = this.#scope;
    if (notes.get('data')) return;
    const seat = await this.#takeSeat(aws);
    this.#seat = seat;
    if (!seat) return this.#data.place(randomUUID());
    const { batch, index } = seat;
    notes.set({ seat: { batch: batch.id, index }, call: batch.call, unseenUntil: batch.call.replayBy });
    this.#data.place(`${batch.dataName}-${index}`);
  }

  resource(host: Resource<string> | undefined): Resource {
    const { notes } = this.#scope;
    // An instance that a request in doubt has started still needs the old data.
    const mustWait = this.#data.isOutdated && notes.doubtMs > 0;
    return resource({
      id: instanceResourceId,
      condition: instanceCondition,
      needs: host && { host },
      observe: () => Promise.resolve(notes.get('providerId')),
      diff: (providerId, inputs) => {
        if (providerId) return {};
        if (mustWait || (notes.expectsInstance && !this.#seat)) {
          return { waiting: { why: 'an earlier launch may still come into view', everyMs: 1000 } };
        }
        const what = describeOffer(this.#prepared.pin);
        return { changes: [createIdempotent(what, launchKey, (aws) => this.#run(aws, inputs.host))] };
      },
    });
  }

  /** Calls off a batch that this machine did not get ready for, so that the others need not wait for it. */
  end(): void {
    if (!this.#seat) return;
    this.#seat.batch.callOff();
    this.#seat = undefined;
    this.#scope.notes.leaveBatch({ watchSeat: false });
  }

  async #takeSeat(aws: Aws): Promise<Seat | undefined> {
    const { spec, controlPlane, notes, owner } = this.#scope;
    const { Name, [machineNameTag]: _machine, [ownerIdTag]: _owner, ...shared } = machineTags(this.#scope);
    const hasOwnParts = spec.networkInterfaces?.length || spec.dynamicHostAllocation;
    const fitsBatchTag = Object.keys(shared).length + 4 <= maxTags;
    if (controlPlane || hasOwnParts || !fitsBatchTag || notes.get('seat')) return undefined;

    const stub = await this.#data.sharedStub(aws);
    if (!stub) return undefined;
    const { request } = this.#prepared;
    const tags = {
      ...shared,
      ...(owner.additionalTags.Name && Name && { Name }),
      [ownerIdTag]: reservationFor(owner.address),
    };
    const order = { request, tags, windowMs: notes.windowMs, stub: stub.build };
    return launchQueue(aws.session).join(aws, JSON.stringify([request, tags, stub.key]), order);
  }

  async #run(aws: Aws, hostId: string | undefined): Promise<void> {
    const { notes } = this.#scope;
    await this.#data.store(aws).catch(Problem.rethrow);
    if (this.#seat) return this.#launchTogether(this.#seat);
    const instance = await this.#launchAlone(aws, hostId);
    if (instance) notes.set(notes.binding(instance));
  }

  /** If the outcome is in doubt, the notes stay for a replay. */
  async #launchTogether({ batch }: Seat): Promise<void> {
    const { notes } = this.#scope;
    const { pin, offers } = this.#prepared;
    this.#seat = undefined;
    const { instances, shortfall } = await batch.launch();
    if (notes.settleSeat(instances, { watchSeat: false })) return;
    if (shortfall) offers.noteShortage(pin, shortfall);
    // While the seat is on record a replay may fill it, so the single launch has to wait for the next save.
    throw new Detour(`a shared launch started no instance for this machine (${shortfall ?? 'called off'})`);
  }

  async #launchAlone(aws: Aws, hostId: string | undefined): Promise<Instance | undefined> {
    const { notes, owner } = this.#scope;
    const { request, pin, offers } = this.#prepared;
    if (offers.isOvertaken(pin)) throw this.#detour('it has just run out');
    const placed: BaseRequest = hostId ? { ...request, Placement: { ...request.Placement, HostId: hostId } } : request;
    const command = new RunInstancesCommand({
      ...withTags(placed, machineTags(this.#scope)),
      UserData: (await this.#data.userData(aws)).toString('base64'),
      // Unlike the engine's token, this one outlasts a wait for the quota that is longer than the consistency window.
      ClientToken: sha256(JSON.stringify([owner.id, pin, notes.get('round') ?? 0])),
      MinCount: 1,
      MaxCount: 1,
    });
    try {
      const { Instances } = await aws.send(ec2, command);
      return toInstance(required(Instances?.[0], 'instance'));
    } catch (error) {
      if (!isAwsError(error)) throw error;
      if (error.code.startsWith('Idempotent')) return this.#awaitEarlierLaunch();
      if (error.mayHaveTakenEffect) notes.set({ doubtUntil: Date.now() + notes.windowMs });
      // EC2 remembers the tokens of requests that it refused, and would call a changed one a mismatch.
      else if (!this.#isReplay) notes.set({ round: (notes.get('round') ?? 0) + 1 });
      throw this.#refusal(error);
    }
  }

  /** AWS knows the token, so its instance should turn up. If none does, the next try starts afresh. */
  #awaitEarlierLaunch(): undefined {
    const { notes } = this.#scope;
    const data = notes.get('data');
    notes.set({
      unseenUntil: Date.now() + notes.windowMs,
      round: (notes.get('round') ?? 0) + 1,
      data: data && { ...data, digest: undefined },
    });
  }

  #detour(cause: string): Detour {
    return new Detour(`cannot get ${describeOffer(this.#prepared.pin)} (${cause}); trying the next fallback`);
  }

  #refusal(error: AwsError): Error {
    const { pin, offers } = this.#prepared;
    if (offers.refuse(pin, error)) return this.#detour(error.code);
    // The engine would take these for lag and poll, which spends the quota of every other launch.
    return isAwsError(error, 'not-found', 'busy', 'exists') ? new Problem(error.message) : error;
  }
}
