import { randomUUID } from 'node:crypto';
import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import { LRUCache } from 'lru-cache';
import { CallAbandoned, isAwsError, required } from '../account/errors.ts';
import { ec2 } from '../account/services.ts';
import type { Session } from '../account/session.ts';
import type { Tags } from '../tags.ts';
import { sha256 } from '../digests.ts';
import { type Instance, toInstance } from './lookups.ts';
import { batchTag } from './machine.ts';
import { type BaseRequest, withTags } from './request.ts';
import { noCapacity } from './shortages.ts';

/** A RunInstances call that starts several instances, as each of its machines records it. No other has its token. */
export interface SharedCall {
  size: number;
  request: BaseRequest;
  tags: Tags;
  /** Of the user data, which may hold parts of the bootstrap data and so is built again for a replay. */
  stubDigest: string;
  /** Until this time every machine keeps its seat, so only until then may a replay begin. */
  replayBy: number;
}

/** What a machine asks for. Equal machines ask for the same. */
export interface Order extends Pick<SharedCall, 'request' | 'tags'> {
  windowMs: number;
  stub(dataName: string): Buffer;
}

export interface Outcome {
  instances: Instance[];
  /** The error code that says why there are fewer than seats. */
  shortfall?: string;
}

const maxSendDelayMs = 60_000;

/** How long a call may wait for its machines and its quota before it is given up. */
export function sendDelayMs(windowMs: number): number {
  return Math.min(windowMs, maxSendDelayMs);
}

export function stubDigest(stub: Buffer): string {
  return sha256(stub).slice(0, 16);
}

export async function sendShared(
  session: Session,
  { batch, call, stub, sendBy }: { batch: string; call: SharedCall; stub: Buffer; sendBy: number },
): Promise<Outcome> {
  const command = new RunInstancesCommand({
    ...withTags(call.request, { ...call.tags, [batchTag]: batch }),
    UserData: stub.toString('base64'),
    ClientToken: batch,
    MinCount: 1,
    MaxCount: call.size,
  });
  const signal = AbortSignal.timeout(Math.max(0, sendBy - Date.now()));
  const { Instances } = await session.caller.send(ec2, command, { controller: 'shared', signal });
  return { instances: required(Instances, 'instances').map(toInstance), shortfall: noCapacity };
}

/**
 * By batch, so that one replay answers all its machines, and none follows a refusal or a call-off that let some of
 * them go: their records can lag behind, and nobody would watch their seats.
 */
const outcomes = new LRUCache<string, Promise<Outcome>>({ ttl: 1000, ttlAutopurge: true });

export function replayOnce(batch: string, call: SharedCall, send: () => Promise<Outcome>): Promise<Outcome> {
  const known = outcomes.get(batch);
  if (known) return known;
  const outcome = send();
  outcomes.set(batch, outcome, { ttl: Math.max(1000, call.replayBy - Date.now()) });
  outcome.catch(() => outcomes.set(batch, outcome));
  return outcome;
}

/** Whether this very call surely started nothing. */
export function wasTurnedDown(error: unknown): boolean {
  return error instanceof CallAbandoned || (isAwsError(error) && !error.mayHaveTakenEffect);
}

/**
 * The first try at a shared call. It is sent only once every seat is on record and has its data, so a seat that nobody
 * holds proves that the call started nothing.
 */
export class Batch {
  readonly id = randomUUID();
  /** Starts the names of its machines' data. It is not the id, which every node can read in the instances' tags. */
  readonly dataName = randomUUID();
  readonly call: SharedCall;
  readonly #outcome: Promise<Outcome>;
  #missing: number;
  #close: (isFull: boolean) => void = () => undefined;

  constructor(session: Session, order: Order, size: number, onDenied: () => void) {
    const { request, tags, windowMs } = order;
    const sendBy = Date.now() + sendDelayMs(windowMs);
    const stub = order.stub(this.dataName);
    this.call = { size, request, tags, stubDigest: stubDigest(stub), replayBy: sendBy + windowMs };
    this.#missing = size;
    const timer = setTimeout(() => this.callOff(), sendDelayMs(windowMs) / 2).unref();
    this.#outcome = new Promise<boolean>((resolve) => (this.#close = resolve)).then(async (isFull) => {
      clearTimeout(timer);
      if (!isFull) return this.#startedNothing();
      try {
        return await sendShared(session, { batch: this.id, call: this.call, stub, sendBy });
      } catch (error) {
        if (!wasTurnedDown(error)) throw error;
        if (isAwsError(error, 'denied')) onDenied();
        return this.#startedNothing(isAwsError(error) ? error.code : undefined);
      }
    });
  }

  /** For each machine to call once. Rejects if it is unknown what the call started. */
  launch(): Promise<Outcome> {
    if (--this.#missing === 0) this.#close(true);
    return this.#outcome;
  }

  callOff(): void {
    this.#close(false);
  }

  #startedNothing(shortfall?: string): Promise<Outcome> {
    return replayOnce(this.id, this.call, () => Promise.resolve({ instances: [], shortfall }));
  }
}
