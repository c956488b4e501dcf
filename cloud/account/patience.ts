const patienceMs = 1000;

/** Awaits something that may hang, and tells `onDelay` once it has taken a while. */
export function patiently<Result>(work: Promise<Result>, onDelay: (() => void) | undefined): Promise<Result> {
  const slow = onDelay && setTimeout(onDelay, patienceMs);
  return work.finally(() => clearTimeout(slow));
}
