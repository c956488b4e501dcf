import type { Operation } from './requests.ts';

/** One request to the gateway. */
export interface Call extends Operation {
  region: string;
  account: string;
  accessKey: string;
  write: boolean;
  /** When it arrived, in milliseconds since the epoch. */
  time: number;
  /** `pending`, `ok`, `hung`, `lost`, or an AWS error code. */
  outcome: string;
}

export interface CallFilter {
  service?: Call['service'];
  action?: string | string[] | RegExp;
  region?: string;
  accessKey?: string;
  write?: boolean;
  outcome?: string;
  when?: (call: Call) => boolean;
}

/** A filter, or just an action such as `CreateVpc`. */
export type Selector<T extends CallFilter = CallFilter> = string | T;

export function selects(filter: CallFilter, call: Call): boolean {
  const { action = call.action, when } = filter;
  const exact = ['service', 'region', 'accessKey', 'write', 'outcome'] as const;
  return (
    exact.every((key) => filter[key] === undefined || filter[key] === call[key]) &&
    (action instanceof RegExp ? action.test(call.action) : [action].flat().includes(call.action)) &&
    (when?.(call) ?? true)
  );
}

export function countByAction(calls: Call[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { service, action } of calls) counts[`${service}:${action}`] = (counts[`${service}:${action}`] ?? 0) + 1;
  return counts;
}
