// One RunInstances call that starts the instances of several equal machines. Each gets the one with its launch index.
import { randomUUID } from 'node:crypto';
import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import { LRUCache } from 'lru-cache';
import { CallAbandoned, isAwsError, required } from '../account/errors.ts';
import { ec2 } from '../account/services.ts';
import type { Session } from '../account/session.ts';
import { sha256 } from '../digests.ts';
import type { SharedCall } from './launch-state.ts';
import { type Instance, toInstance } from './lookups.ts';
import { sharedLaunchTag } from './machine.ts';
import { withTags } from './request.ts';
import { noCapacity } from './shortages.ts';

/** What a machine asks for. Machines that ask for the same can share a launch. */
export interface SharedRequest extends Pick<SharedCall, 'request' | 'tags'> {
  windowMs: number;
  stub(dataName: string): Buffer;
}

export interface SharedResult {
  instances: Instance[];
  /** The error code that says why there are fewer instances than members. */
  shortfall?: string;
}

/** How long a call may wait for its members and its quota before it is given up. */
export function sendDelayMs(windowMs: number): number {
  return Math.min(windowMs, 60_000);
}

export function stubDigest(stub: Buffer): string {
  return sha256(stub).slice(0, 16);
}

/** The shared launch's id is its client token. */
export async function sendShared(
  session: Session,
  { id, call, stub, sendBy }: { id: string; call: SharedCall; stub: Buffer; sendBy: number },
): Promise<SharedResult> {
  const command = new RunInstancesCommand({
    ...withTags(call.request, { ...call.tags, [sharedLaunchTag]: id }),
    UserData: stub.toString('base64'),
    ClientToken: id,
    MinCount: 1,
    MaxCount: call.size,
  });
  const signal = AbortSignal.timeout(Math.max(0, sendBy - Date.now()));
  const { Instances } = await session.caller.send(ec2, command, { controller: 'shared', signal });
  return { instances: required(Instances, 'instances').map(toInstance), shortfall: noCapacity };
}

/**
 * By the shared launch's id, so that one replay answers all members. "Started nothing" is kept too: some members have
 * then left, and if another replayed the call from their outdated journals, nobody would look for their instances.
 */
const results = new LRUCache<string, Promise<SharedResult>>({ ttl: 1000, ttlAutopurge: true });

export function replayOnce(id: string, call: SharedCall, send: () => Promise<SharedResult>): Promise<SharedResult> {
  const known = results.get(id);
  if (known) return known;
  const result = send();
  results.set(id, result, { ttl: Math.max(1000, call.replayBy - Date.now()) });
  // A failure is kept for only a second.
  result.catch(() => results.set(id, result));
  return result;
}

/** Whether the failed call certainly started nothing. An earlier call with its token still may have. */
export function wasTurnedDown(error: unknown): boolean {
  return error instanceof CallAbandoned || (isAwsError(error) && !error.mayHaveTakenEffect);
}

/**
 * The first try at a shared call. It is sent only once every member has saved its launch index and stored its data.
 * So if no machine has some launch index in its journal, the call was never sent.
 */
export class SharedLaunch {
  readonly id = randomUUID();
  /** Starts the names of the members' data. It is not the id, which every node can read in the instances' tags. */
  readonly dataName = randomUUID();
  readonly call: SharedCall;
  readonly #result: Promise<SharedResult>;
  #missingMembers: number;
  #close: (isFull: boolean) => void = () => undefined;

  constructor(session: Session, wanted: SharedRequest, size: number, onDenied: () => void) {
    const { request, tags, windowMs } = wanted;
    const sendBy = Date.now() + sendDelayMs(windowMs);
    const stub = wanted.stub(this.dataName);
    this.call = { size, request, tags, stubDigest: stubDigest(stub), replayBy: sendBy + windowMs };
    this.#missingMembers = size;
    const timer = setTimeout(() => this.cancel(), sendDelayMs(windowMs) / 2).unref();
    this.#result = new Promise<boolean>((resolve) => (this.#close = resolve)).then(async (isFull) => {
      clearTimeout(timer);
      if (!isFull) return this.#startedNothing();
      try {
        return await sendShared(session, { id: this.id, call: this.call, stub, sendBy });
      } catch (error) {
        if (!wasTurnedDown(error)) throw error;
        if (isAwsError(error, 'denied')) onDenied();
        return this.#startedNothing(isAwsError(error) ? error.code : undefined);
      }
    });
  }

  /** Each member calls this once, when it is ready. Rejects if it is unknown what the call started. */
  launch(): Promise<SharedResult> {
    if (--this.#missingMembers === 0) this.#close(true);
    return this.#result;
  }

  cancel(): void {
    this.#close(false);
  }

  #startedNothing(shortfall?: string): Promise<SharedResult> {
    return replayOnce(this.id, this.call, () => Promise.resolve({ instances: [], shortfall }));
  }
}
