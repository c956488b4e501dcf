/** What a step remembers between passes. Losing it costs a few calls and nothing else. */
export interface StepProgress {
  waitingSince?: number;
  /** Since when AWS has refused every try at a change because something does not exist, or exists already. */
  refusedSince?: number;
  /** When a step that waits for AWS is to look again. */
  pollAt?: number;
  /** Changes that AWS accepted and does not show yet, by key. */
  sent: Map<string, { times: number; resendAt: number }>;
  failure?: { error: unknown; count: number; retryAt: number; whileObserving: boolean };
}

const firstRetryMs = 1000;
const slowestRetryMs = 300_000;
const firstResendMs = 4000;
const slowestPollMs = 256_000;

export function backoffMs(failures: number, firstMs = firstRetryMs): number {
  return Math.min(slowestRetryMs, firstMs * 2 ** (failures - 1));
}

export function noteSent(progress: StepProgress, key: string): void {
  const times = (progress.sent.get(key)?.times ?? 0) + 1;
  progress.sent.set(key, { times, resendAt: Date.now() + backoffMs(times, firstResendMs) });
}

/**
 * When to look again at something that AWS is busy with. Polling adds at most a sixteenth to a long wait, and all
 * polls fall on one grid of powers of two, so that the reads of different objects merge.
 */
export function nextPollAt(now: number, waitingSince: number, everyMs = 250): number {
  const wantedMs = Math.min(slowestPollMs, Math.max(everyMs, (now - waitingSince) / 16));
  const periodMs = 250 * 2 ** Math.max(0, Math.floor(Math.log2(wantedMs / 250)));
  return (Math.floor(now / periodMs) + 1) * periodMs;
}

/** The unfinished steps of one object. */
export class Progress {
  readonly #steps = new Map<string, StepProgress>();

  of(id: string): StepProgress {
    const progress: StepProgress = this.#steps.get(id) ?? { sent: new Map() };
    this.#steps.set(id, progress);
    return progress;
  }

  finish(id: string): void {
    this.#steps.delete(id);
  }

  /** The inputs changed, so failed and waiting steps deserve another try at once. */
  retryNow(): void {
    for (const step of this.#steps.values()) {
      step.pollAt = undefined;
      if (step.failure) step.failure.retryAt = 0;
    }
  }

  clear(): void {
    this.#steps.clear();
  }
}
