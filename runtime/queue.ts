import { maxTimerMs } from './time.ts';

export interface EnqueueOptions {
  /** Low priority: for the initial list and periodic checks, which users' changes overtake. */
  background?: boolean;
  afterMs?: number;
}

export interface WorkItem {
  key: string;
  background: boolean;
  /** When the key became due, by `performance.now()`. */
  dueAt: number;
}

/**
 * Keys that wait for a pass. Duplicates merge to the higher priority and the earlier time, and equal priorities leave
 * in order of arrival. A key is never handed out twice at once; added meanwhile, it comes again after `finish`.
 */
export class WorkQueue {
  /** Every waiting key. It has a timer until it is due. */
  readonly #waiting = new Map<string, WorkItem & { timer?: NodeJS.Timeout }>();
  readonly #urgent = new Set<string>();
  readonly #background = new Set<string>();
  readonly #taken = new Set<string>();
  readonly #onReady: () => void;
  #closed = false;

  constructor(onReady: () => void) {
    this.#onReady = onReady;
  }

  /** How many keys could be taken now. */
  get depth(): { urgent: number; background: number } {
    return { urgent: this.#urgent.size, background: this.#background.size };
  }

  add(key: string, { background = false, afterMs = 0 }: EnqueueOptions = {}): void {
    if (this.#closed) return;
    const dueAt = performance.now() + afterMs;
    const known = this.#waiting.get(key);
    const item = known ?? { key, background, dueAt, timer: undefined };
    item.background &&= background;
    if (!known || (item.timer && (afterMs <= 0 || dueAt < item.dueAt))) {
      clearTimeout(item.timer);
      item.dueAt = dueAt;
      item.timer = afterMs > 0 ? setTimeout(() => this.#fallDue(key), Math.min(afterMs, maxTimerMs)) : undefined;
      this.#waiting.set(key, item);
    }
    this.#offer(key);
  }

  take(): WorkItem | undefined {
    const [key] = this.#urgent.size > 0 ? this.#urgent : this.#background;
    if (key === undefined) return undefined;
    const item = this.#waiting.get(key);
    for (const holder of [this.#waiting, this.#urgent, this.#background]) holder.delete(key);
    this.#taken.add(key);
    return item;
  }

  finish(key: string): void {
    this.#taken.delete(key);
    this.#offer(key);
  }

  /** Drops what waits and ignores later additions. */
  close(): void {
    this.#closed = true;
    for (const { timer } of this.#waiting.values()) clearTimeout(timer);
    for (const holder of [this.#waiting, this.#urgent, this.#background]) holder.clear();
  }

  #fallDue(key: string): void {
    const item = this.#waiting.get(key);
    if (item) item.timer = undefined;
    this.#offer(key);
  }

  #offer(key: string): void {
    const item = this.#waiting.get(key);
    if (!item || item.timer || this.#taken.has(key)) return;
    if (!item.background) this.#background.delete(key);
    (item.background ? this.#background : this.#urgent).add(key);
    this.#onReady();
  }
}
