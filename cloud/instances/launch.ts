import { createHash, randomUUID } from 'node:crypto';
import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import type { Aws } from '../account/aws.ts';
import { type AwsError, isAwsError, required } from '../account/errors.ts';
import { ec2 } from '../account/services.ts';
import { backendEndpoint, bootStub } from '../bootstrap-data/boot-stub.ts';
import { chunksAt, type Delivery, packed } from '../bootstrap-data/delivery.ts';
import { deleteData, storeData } from '../bootstrap-data/stored-data.ts';
import { create, Detour, Problem, type Resource, resource } from '../engine/resource.ts';
import { ownerIdTag } from '../tags.ts';
import { launchQueue, type Seat } from './batches.ts';
import { type Instance, toInstance } from './lookups.ts';
import { batchTag, instanceCondition, machineNameTag, type MachineScope, machineTags } from './machine.ts';
import { instanceResourceId, launchKey } from './notes.ts';
import { describeOffer } from './offers.ts';
import { type BaseRequest, type Prepared, withTags } from './request.ts';

const maxTags = 50;

function sha256(...parts: (string | Buffer)[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
}

/** One pass's try at launching a machine's instance. Call `arrange`, run `resource`, and always call `end`. */
export class Launch {
  readonly #scope: MachineScope;
  readonly #prepared: Prepared;
  readonly #delivery: Delivery;
  /** `<namespace>/<name>` of the Cluster. */
  readonly #cluster: string;
  readonly #digest: string;
  /** An earlier request may have worked, so its token must be kept whatever AWS says to this one. */
  readonly #isReplay: boolean;
  #seat: Seat | undefined;

  constructor(scope: MachineScope, prepared: Prepared, delivery: Delivery, cluster: string) {
    this.#scope = scope;
    this.#prepared = prepared;
    this.#delivery = delivery;
    this.#cluster = cluster;
    this.#digest = sha256(scope.owner.id, delivery.value).slice(0, 12);
    this.#isReplay = scope.notes.isUnanswered;
  }

  /** Waits for a turn if the launch can be shared, and notes where the data will go, so that one save stores all. */
  async arrange(aws: Aws): Promise<void> {
    const { notes } = this.#scope;
    if (notes.get('data')) return;
    const seat = await this.#takeSeat(aws);
    this.#seat = seat;
    if (seat) notes.set({ seat: { batch: seat.batch, index: seat.index }, unseenUntil: seat.sendBy + notes.windowMs });
    this.#placeData(seat ? `${seat.batch}-${seat.index}` : randomUUID());
  }

  resource(host: Resource<string> | undefined): Resource {
    const { notes } = this.#scope;
    // An instance that a request in doubt has started still needs the old data.
    const mustWait = this.#dataIsOutdated && notes.doubtMs > 0;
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
        return { changes: [create(what, { key: launchKey, repeatable: true }, (aws) => this.#run(aws, inputs.host))] };
      },
    });
  }

  /** Gives up a seat that was not used, so that the others need not wait for it. */
  end(): void {
    if (!this.#seat) return;
    this.#seat.leave();
    this.#seat = undefined;
    this.#scope.notes.set({ seat: undefined, unseenUntil: undefined });
  }

  get #dataIsOutdated(): boolean {
    const data = this.#scope.notes.get('data');
    return data !== undefined && data.digest !== this.#digest;
  }

  #placeData(name: string): void {
    const place = this.#delivery.place(name);
    this.#scope.notes.set({ data: place && { ...place, digest: this.#digest } });
  }

  async #takeSeat(aws: Aws): Promise<Seat | undefined> {
    const { spec, controlPlane, notes, owner } = this.#scope;
    const { chunks, openParts } = this.#delivery;
    const { Name, [machineNameTag]: _machine, [ownerIdTag]: _owner, ...shared } = machineTags(this.#scope);
    const hasOwnParts = spec.networkInterfaces?.length || spec.dynamicHostAllocation;
    const fitsBatchTag = Object.keys(shared).length + 4 <= maxTags;
    if (!chunks || controlPlane || hasOwnParts || !fitsBatchTag || notes.get('seat')) return undefined;

    const endpoint = await backendEndpoint(aws, chunks.backend);
    const { request, pin, offers } = this.#prepared;
    const tags = owner.additionalTags.Name && Name ? { ...shared, Name } : shared;
    return launchQueue(aws.session).join(aws, {
      key: JSON.stringify([this.#cluster, request, tags, chunks, openParts, spec.uncompressedUserData]),
      windowMs: notes.windowMs,
      onShortfall: (code) => offers.noteShortage(pin, code),
      request: (batch) => ({
        ...withTags(request, { ...tags, [batchTag]: batch }),
        UserData: packed(spec, bootStub(chunksAt(chunks, batch), endpoint, true, openParts)).toString('base64'),
      }),
    });
  }

  async #run(aws: Aws, hostId: string | undefined): Promise<void> {
    const { notes } = this.#scope;
    await this.#store(aws).catch(Problem.rethrow);
    const instance = (await this.#launchTogether()) ?? (await this.#launchAlone(aws, hostId));
    if (instance) notes.set(notes.binding(instance));
  }

  async #store(aws: Aws): Promise<void> {
    const { notes } = this.#scope;
    const outdated = this.#dataIsOutdated && notes.get('data');
    if (outdated) {
      await deleteData(aws, outdated);
      this.#placeData(randomUUID());
      await notes.save();
    }
    const data = notes.get('data');
    if (!data || data.complete) return;
    await storeData(aws, data, { value: this.#delivery.value, tags: machineTags(this.#scope), cluster: this.#cluster });
    notes.set({ data: { ...data, complete: true } });
  }

  /** Undefined if the batch surely started no instance for this machine. If that is in doubt, the notes stay. */
  async #launchTogether(): Promise<Instance | undefined> {
    const seat = this.#seat;
    if (!seat) return undefined;
    this.#seat = undefined;
    const instance = await seat.launch();
    this.#scope.notes.set({ seat: undefined, unseenUntil: undefined });
    return instance;
  }

  async #launchAlone(aws: Aws, hostId: string | undefined): Promise<Instance | undefined> {
    const { notes, owner } = this.#scope;
    const { request, pin, offers } = this.#prepared;
    if (offers.isOvertaken(pin)) throw this.#detour('it has just run out');
    const placed: BaseRequest = hostId ? { ...request, Placement: { ...request.Placement, HostId: hostId } } : request;
    const command = new RunInstancesCommand({
      ...withTags(placed, machineTags(this.#scope)),
      UserData: (await this.#delivery.userData(aws, notes.get('data'))).toString('base64'),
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
