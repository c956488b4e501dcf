import { controllerMetrics, type ControllerMetrics } from './controller-metrics.ts';
import { isConflict, isFault } from './errors.ts';
import type { Logger } from './log.ts';
import type { Metrics } from './metrics.ts';
import { refOf } from './objects.ts';
import { WorkQueue, type EnqueueOptions, type WorkItem } from './queue.ts';
import { aborted, backoffMs } from './time.ts';

export type Outcome =
  { kind: 'done' } | { kind: 'requeue'; afterMs: number } | { kind: 'failed'; error: unknown; retryAfterMs?: number };

export const done: Outcome = { kind: 'done' };

/** The next pass keeps this one's priority. */
export function requeueAfter(afterMs: number): Outcome {
  return { kind: 'requeue', afterMs };
}

/** Without `retryAfterMs`, the key backs off further with each failure in a row. */
export function failed(error: unknown, retryAfterMs?: number): Outcome {
  return { kind: 'failed', error, retryAfterMs };
}

export interface Pass {
  log: Logger;
  /** True if only the initial list or a periodic check asked for this pass. */
  background: boolean;
  /** Aborts at shutdown. */
  signal: AbortSignal;
  /** Frees this pass's worker for other keys while it waits on something slow. Its own key stays taken. */
  releaseWorker: () => void;
}

export interface ControllerOptions {
  name: string;
  concurrency: number;
  reconcile: (key: string, pass: Pass) => Promise<Outcome>;
}

const firstRetryMs = 5;
const maxRetryMs = 5 * 60_000;
/** Starting a whole backlog in one turn of the event loop would hold up webhooks and the Lease. */
const startsPerTurn = 20;
const results = { done: 'success', requeue: 'requeue_after', failed: 'error' } as const;

/** Runs a reconcile function over a queue of keys. */
export class Controller {
  readonly #options: ControllerOptions;
  readonly #log: Logger;
  readonly #metrics: ControllerMetrics;
  readonly #queue = new WorkQueue(() => this.#wake());
  readonly #failures = new Map<string, number>();
  readonly #passes = new Set<Promise<void>>();
  #busyWorkers = 0;
  #waking = false;
  #signal?: AbortSignal;

  constructor(options: ControllerOptions, log: Logger, metrics: Metrics) {
    this.#options = options;
    this.#log = log.child({ controller: options.name });
    this.#metrics = controllerMetrics(metrics, {
      ...options,
      queue: this.#queue,
      busyWorkers: () => this.#busyWorkers,
    });
  }

  /** Asks for a pass. Keys collect until the controller runs. */
  enqueue(key: string, options?: EnqueueOptions): void {
    this.#metrics.added();
    this.#queue.add(key, options);
  }

  /** Works until the signal aborts, then resolves when the last pass has ended. */
  async run(signal: AbortSignal): Promise<void> {
    this.#signal = signal;
    this.#wake();
    await aborted(signal);
    this.#queue.close();
    await Promise.all(this.#passes);
  }

  #wake(): void {
    if (this.#waking || !this.#signal) return;
    this.#waking = true;
    setImmediate((signal) => this.#dispatch(signal), this.#signal);
  }

  #dispatch(signal: AbortSignal): void {
    this.#waking = false;
    for (let started = 0; this.#busyWorkers < this.#options.concurrency && !signal.aborted; started++) {
      if (started === startsPerTurn) return this.#wake();
      const item = this.#queue.take();
      if (!item) return;
      const pass: Promise<void> = this.#pass(item, signal).then(() => void this.#passes.delete(pass));
      this.#passes.add(pass);
    }
  }

  async #pass(item: WorkItem, signal: AbortSignal): Promise<void> {
    const { key, background } = item;
    const log = this.#log.child(refOf(key));
    const releaseWorker = this.#takeWorker();
    const record = this.#metrics.started(item);
    let outcome: Outcome;
    try {
      outcome = await this.#options.reconcile(key, { log, background, signal, releaseWorker });
    } catch (error) {
      outcome = failed(error);
    }
    record(results[outcome.kind], outcome.kind === 'failed' && isFault(outcome.error));
    if (!signal.aborted) this.#followUp(item, outcome, log);
    this.#queue.finish(key);
    releaseWorker();
  }

  #takeWorker(): () => void {
    let held = true;
    this.#busyWorkers++;
    return () => {
      if (held) this.#busyWorkers--;
      held = false;
      this.#wake();
    };
  }

  #followUp({ key, background }: WorkItem, outcome: Outcome, log: Logger): void {
    if (outcome.kind !== 'failed') this.#failures.delete(key);
    if (outcome.kind === 'done') return;
    this.#metrics.retried();
    if (outcome.kind === 'requeue') {
      this.#queue.add(key, { afterMs: outcome.afterMs, background });
      return;
    }
    const failures = (this.#failures.get(key) ?? 0) + 1;
    const afterMs = Math.ceil(outcome.retryAfterMs ?? backoffMs(failures, firstRetryMs, maxRetryMs));
    this.#failures.set(key, failures);
    // Losing a race with another writer is routine, unless it keeps happening.
    const level = isConflict(outcome.error) && failures < 5 ? 'debug' : 'error';
    log[level]({ err: outcome.error, retryAfterMs: afterMs }, 'Reconciler error');
    this.#queue.add(key, { afterMs, background });
  }
}
