import { setTimeout as sleep } from 'node:timers/promises';
import type { Aws } from '../account/aws.ts';
import { Budget } from '../account/budget.ts';
import { required } from '../account/errors.ts';
import { ec2 } from '../account/services.ts';
import type { Session } from '../account/session.ts';
import { Batch, type Order } from './batches.ts';

/** One machine's place in a batch. It must be on record before the batch is told to launch. */
export interface Seat {
  batch: Batch;
  /** The launch index of the machine's instance. */
  index: number;
}

interface Line {
  key: string;
  order: Order;
  since: number;
  waiters: Set<(seat: Seat | undefined) => void>;
}

const maxBatchSize = 50;
/** After this long a line goes first, however short it is. */
const patienceMs = 30_000;
const denialMemoryMs = 3_600_000;

/**
 * EC2 admits two RunInstances calls a second. A machine that need not wait is launched alone and at once; equal
 * machines that do wait share a call.
 */
class LaunchQueue {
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

  /** Resolves at the machine's turn: to a seat beside others of its key, or to undefined if it is to go alone. */
  async join(aws: Aws, key: string, order: Order): Promise<Seat | undefined> {
    if (Date.now() - this.#deniedAt < denialMemoryMs) return undefined;
    const line = this.#lines.get(key) ?? { key, order, since: Date.now(), waiters: new Set() };
    this.#lines.set(key, line);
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

  #admit({ key, order, waiters }: Line): void {
    const members = [...waiters].slice(0, maxBatchSize);
    members.forEach((member) => waiters.delete(member));
    if (waiters.size === 0) this.#lines.delete(key);
    // A policy that demands each machine's tags at launch refuses a shared call.
    const onDenied = (): unknown => (this.#deniedAt = Date.now());
    const batch = members.length > 1 ? new Batch(this.#session, order, members.length, onDenied) : undefined;
    members.forEach((admit, index) => admit(batch && { batch, index }));
  }
}

const queues = new WeakMap<Session, LaunchQueue>();

export function launchQueue(session: Session): LaunchQueue {
  const queue = queues.get(session) ?? new LaunchQueue(session);
  queues.set(session, queue);
  return queue;
}
