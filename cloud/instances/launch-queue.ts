import { setTimeout as sleep } from 'node:timers/promises';
import type { Aws } from '../account/aws.ts';
import { Budget } from '../account/budget.ts';
import { required } from '../account/errors.ts';
import { ec2 } from '../account/services.ts';
import type { Session } from '../account/session.ts';
import { SharedLaunch, type SharedRequest } from './shared-launch.ts';

/** A machine's turn to launch together with others. */
export interface Turn {
  shared: SharedLaunch;
  launchIndex: number;
}

/** The waiting machines that ask for the same. */
interface Group {
  key: string;
  wanted: SharedRequest;
  since: number;
  waiters: Set<(turn: Turn | undefined) => void>;
}

const maxMembers = 50;
/** The largest group goes first, unless another has waited this long. */
const patienceMs = 30_000;
const denialMemoryMs = 3_600_000;

/**
 * EC2 admits two RunInstances calls a second. A machine that need not wait is launched alone and at once; equal
 * machines that do wait share a call.
 */
class LaunchQueue {
  readonly #session: Session;
  /** Hands out turns at the quota's pace. Each call follows its turn, once its members have saved their journals. */
  readonly #turns: Budget;
  readonly #groups = new Map<string, Group>();
  #serving = false;
  #deniedAt = -Infinity;

  constructor(session: Session) {
    this.#session = session;
    this.#turns = new Budget(required(session.caller.quotas(ec2, 'RunInstances')[0], 'quota'));
  }

  /** Resolves at the machine's turn: to a launch shared with others of its key, or to undefined if it is to go alone. */
  async join(aws: Aws, key: string, wanted: SharedRequest): Promise<Turn | undefined> {
    if (Date.now() - this.#deniedAt < denialMemoryMs) return undefined;
    const group = this.#groups.get(key) ?? { key, wanted, since: Date.now(), waiters: new Set() };
    this.#groups.set(key, group);
    return aws.wait<Turn | undefined>((admit) => {
      group.waiters.add(admit);
      if (!this.#serving) void this.#serve();
      return () => group.waiters.delete(admit);
    });
  }

  async #serve(): Promise<void> {
    this.#serving = true;
    while (this.#groups.size > 0) {
      await this.#turns.take();
      const behindMs = this.#session.caller.delayMs(ec2, 'RunInstances');
      if (behindMs > 500) await sleep(behindMs, undefined, { ref: false });
      this.#admit(this.#nextGroup());
    }
    this.#serving = false;
  }

  #nextGroup(): Group {
    const groups = [...this.#groups.values()];
    const overdue = groups.find(({ since }) => Date.now() - since > patienceMs);
    return overdue ?? groups.reduce((largest, group) => (group.waiters.size > largest.waiters.size ? group : largest));
  }

  #admit({ key, wanted, waiters }: Group): void {
    const members = [...waiters].slice(0, maxMembers);
    members.forEach((member) => waiters.delete(member));
    if (waiters.size === 0) this.#groups.delete(key);
    // A policy that demands each machine's tags at launch refuses a shared call.
    const onDenied = (): unknown => (this.#deniedAt = Date.now());
    const shared = members.length > 1 ? new SharedLaunch(this.#session, wanted, members.length, onDenied) : undefined;
    members.forEach((admit, launchIndex) => admit(shared && { shared, launchIndex }));
  }
}

const queues = new WeakMap<Session, LaunchQueue>();

export function launchQueue(session: Session): LaunchQueue {
  const queue = queues.get(session) ?? new LaunchQueue(session);
  queues.set(session, queue);
  return queue;
}
