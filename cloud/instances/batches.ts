import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunInstancesCommand } from '@aws-sdk/client-ec2';
import type { Aws } from '../account/aws.ts';
import { Budget } from '../account/budget.ts';
import { CallAbandoned, isAwsError, required } from '../account/errors.ts';
import { ec2 } from '../account/services.ts';
import type { Session } from '../account/session.ts';
import { type Instance, toInstance } from './lookups.ts';
import type { BaseRequest } from './request.ts';
import { noCapacity } from './shortages.ts';

/** One machine's place in a RunInstances call that starts several. It must be on record before `launch`. */
export interface Seat {
  batch: string;
  /** The launch index of the machine's instance. */
  index: number;
  /** The request is never sent after this time. */
  sendBy: number;
  /** Resolves to undefined if surely no instance was started for this seat, and rejects if that is unknown. */
  launch(): Promise<Instance | undefined>;
  leave(): void;
}

export interface Order {
  /** Equal keys mean equal requests. */
  key: string;
  windowMs: number;
  request(batch: string): BaseRequest;
  /** Told the error's code when AWS starts fewer instances than were asked for. */
  onShortfall(code: string): void;
}

interface Line {
  order: Order;
  since: number;
  waiters: Set<(seat: Seat | undefined) => void>;
}

const maxBatchSize = 50;
const maxSendDelayMs = 60_000;
const maxReplays = 3;
/** After this long a line goes first, however short it is. */
const patienceMs = 30_000;
const denialMemoryMs = 3_600_000;

/**
 * EC2 admits two RunInstances calls a second. A machine that need not wait is launched alone and at once; equal
 * machines that do wait share a call.
 */
export class LaunchQueue {
  readonly #session: Session;
  /** Hands out turns at the quota's pace, ahead of the calls, which follow once their machines are on record. */
  readonly #turns: Budget;
  readonly #lines = new Map<string, Line>();
  #serving = false;
  #deniedAt = -Infinity;

  constructor(session: Session) {
    this.#session = session;
    this.#turns = new Budget(required(session.caller.quotas(ec2, 'RunInstances')[0], 'quota'));
  }

  /** Resolves at the machine's turn: to its seat, or to undefined if it is to be launched alone. */
  async join(aws: Aws, order: Order): Promise<Seat | undefined> {
    if (Date.now() - this.#deniedAt < denialMemoryMs) return undefined;
    const line = this.#lines.get(order.key) ?? { order, since: Date.now(), waiters: new Set() };
    this.#lines.set(order.key, line);
    return aws.wait<Seat | undefined>((admit) => {
      line.waiters.add(admit);
      if (!this.#serving) void this.#serve();
      return () => line.waiters.delete(admit);
    });
  }

  async #serve(): Promise<void> {
    this.#serving = true;
    while (this.#lines.size > 0) {
      await this.#turns.take();
      const behindMs = this.#session.caller.delayMs(ec2, 'RunInstances');
      if (behindMs > 500) await sleep(behindMs, undefined, { ref: false });
      this.#admit(this.#nextLine());
    }
    this.#serving = false;
  }

  #nextLine(): Line {
    const lines = [...this.#lines.values()];
    const overdue = lines.find(({ since }) => Date.now() - since > patienceMs);
    return overdue ?? lines.reduce((longest, line) => (line.waiters.size > longest.waiters.size ? line : longest));
  }

  #admit({ order, waiters }: Line): void {
    const members = [...waiters].slice(0, maxBatchSize);
    members.forEach((member) => waiters.delete(member));
    if (waiters.size === 0) this.#lines.delete(order.key);
    // A policy that demands each machine's tags at launch refuses a shared call.
    const onDenied = (): unknown => (this.#deniedAt = Date.now());
    const batch = members.length > 1 ? new Batch(this.#session, order, members.length, onDenied) : undefined;
    members.forEach((admit, index) => admit(batch?.seat(index)));
  }
}

/** One shared call. It starts instances only for the unbroken run of seats, from 0, whose machines are ready. */
class Batch {
  readonly #id = randomUUID();
  readonly #session: Session;
  readonly #order: Order;
  readonly #sendBy: number;
  readonly #states: ('preparing' | 'ready' | 'left')[];
  readonly #onDenied: () => void;
  readonly #outcome: Promise<Instance[]>;
  #close: () => void = () => undefined;
  /** How many instances the request asks for, once that is settled. */
  #count: number | undefined;

  constructor(session: Session, order: Order, size: number, onDenied: () => void) {
    const limitMs = Math.min(order.windowMs, maxSendDelayMs);
    this.#session = session;
    this.#order = order;
    this.#sendBy = Date.now() + limitMs;
    this.#states = Array.from({ length: size }, () => 'preparing');
    this.#onDenied = onDenied;
    const timer = setTimeout(() => this.#close(), limitMs / 2).unref();
    this.#outcome = new Promise<void>((resolve) => (this.#close = resolve)).then(() => {
      clearTimeout(timer);
      const gap = this.#states.findIndex((state) => state !== 'ready');
      this.#count = gap < 0 ? size : gap;
      return this.#count > 0 ? this.#send(this.#count) : [];
    });
  }

  seat(index: number): Seat {
    return {
      batch: this.#id,
      index,
      sendBy: this.#sendBy,
      launch: async () => {
        this.#report(index, 'ready');
        try {
          return (await this.#outcome).find(({ launchIndex }) => launchIndex === index);
        } catch (error) {
          if (index < (this.#count ?? 0)) throw error;
          return undefined;
        }
      },
      leave: () => this.#report(index, 'left'),
    };
  }

  #report(index: number, state: 'ready' | 'left'): void {
    this.#states[index] = state;
    if (this.#states.find((each) => each !== 'ready') !== 'preparing') this.#close();
  }

  /** A call in doubt is sent again unchanged, whatever has become of its machines: each still answers for its seat. */
  async #send(MaxCount: number): Promise<Instance[]> {
    const request = { ...this.#order.request(this.#id), ClientToken: this.#id, MinCount: 1, MaxCount };
    const signal = AbortSignal.timeout(Math.max(0, this.#sendBy - Date.now()));
    let doubt: Error | undefined;
    for (let replays = 0; replays <= maxReplays && Date.now() < this.#sendBy; replays++) {
      try {
        const options = { controller: 'shared', signal };
        const { Instances } = await this.#session.caller.send(ec2, new RunInstancesCommand(request), options);
        const started = required(Instances, 'instances').map(toInstance);
        if (started.length < MaxCount) this.#order.onShortfall(noCapacity);
        return started;
      } catch (error) {
        if (isAwsError(error)) this.#order.onShortfall(error.code);
        if (isAwsError(error, 'denied')) this.#onDenied();
        if (error instanceof CallAbandoned || (isAwsError(error) && !error.mayHaveTakenEffect)) break;
        doubt = error as Error;
        await sleep(250 * 2 ** replays);
      }
    }
    if (doubt) throw doubt;
    return [];
  }
}

const queues = new WeakMap<Session, LaunchQueue>();

export function launchQueue(session: Session): LaunchQueue {
  const queue = queues.get(session) ?? new LaunchQueue(session);
  queues.set(session, queue);
  return queue;
}
