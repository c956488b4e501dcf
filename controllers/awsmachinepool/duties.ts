// A pool's duties outside the engine, such as drains and health checks: how they run, and how they report.
import { isAwsError } from '../../cloud/account/errors.ts';
import { messageOf } from '../../runtime/errors.ts';
import type { ObjectPass } from '../framework/pass.ts';
import type { PoolPass } from './pool-pass.ts';

const retryMs = { denied: 60_000, other: 5000 };

/** Runs a side duty. Its failure goes into its own condition, and stops nothing else. */
export async function runDuty<T>({ pass }: PoolPass, type: string, duty: () => Promise<T>): Promise<T | undefined> {
  try {
    // A workload cluster that hangs must not use up the workers.
    return await pass.patiently(duty());
  } catch (error) {
    pass.errors.push(error);
    pass.runAgainAt(Date.now() + retryMs[isAwsError(error, 'denied') ? 'denied' : 'other']);
    reportDuty(pass, type, { reason: 'Failed', message: messageOf(error) });
    return undefined;
  }
}

export interface Finding {
  reason: string;
  message: string;
  /** Defaults to a warning, which also makes an event. */
  severity?: 'Info' | 'Warning';
}

/** Sets a condition that has no bearing on `Ready`: true without a finding. */
export function reportDuty(pass: ObjectPass, type: string, finding?: Finding): void {
  const fields = finding
    ? ({ status: 'False', severity: 'Warning', ...finding } as const)
    : ({ status: 'True' } as const);
  pass.setCondition({ type, optional: true, ...fields });
}

/** Keeps a message short in a pool of hundreds. */
export function firstFew(items: string[]): string {
  return items.slice(0, 5).join('; ') + (items.length > 5 ? `; and ${items.length - 5} more` : '');
}

/** Unlike `Promise.all`, it lets every piece of work end before it throws, so that none outlives the pass. */
export async function allOf<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
