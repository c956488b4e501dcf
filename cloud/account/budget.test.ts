import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Budget } from './budget.ts';
import { Account } from './caller.ts';
import { CallAbandoned } from './errors.ts';
import { ec2 } from './services.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function take(budget, names, turn = {}, admitted = []) {
  for (const name of names) budget.take(turn).then(() => admitted.push(name));
  return admitted;
}

test('a burst goes at once, and the rest no faster than the refill', async () => {
  const admitted = take(new Budget({ name: 'q', size: 5, perSecond: 2 }), Array(30).fill('call'));
  await vi.advanceTimersByTimeAsync(0);
  expect(admitted).toHaveLength(5);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(admitted).toHaveLength(24);
});

test.each([
  [100, 5, 24],
  [1000, 50, 243],
  [10, 1, 2],
])('at %i percent of the quota, %i launches go at once and %i in ten seconds', async (percent, burst, total) => {
  const [budget] = new Account(undefined, percent).budgets(ec2, 'RunInstances');
  const admitted = take(budget, Array(300).fill('call'));
  await vi.advanceTimersByTimeAsync(0);
  expect(admitted).toHaveLength(burst);
  await vi.advanceTimersByTimeAsync(9990);
  expect(admitted).toHaveLength(total);
});

test("users' changes overtake background checks", async () => {
  const budget = new Budget({ name: 'q', size: 1, perSecond: 1 });
  const admitted = take(budget, ['sweep 1', 'sweep 2'], { background: true });
  take(budget, ['change 1', 'change 2'], {}, admitted);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(admitted).toEqual(['sweep 1', 'change 1', 'change 2', 'sweep 2']);
});

test('throttling slows it down, and it recovers', async () => {
  const budget = new Budget({ name: 'q', size: 10, perSecond: 10 });
  budget.throttled();
  const admitted = take(budget, Array(1000).fill('call'));
  await vi.advanceTimersByTimeAsync(1000);
  expect(admitted.length).toBeLessThanOrEqual(5);
  await vi.advanceTimersByTimeAsync(30_000);
  const before = admitted.length;
  await vi.advanceTimersByTimeAsync(10_000);
  expect(admitted.length - before).toBeGreaterThanOrEqual(96);
});

test('an abandoned call leaves the line and uses no token', async () => {
  const budget = new Budget({ name: 'q', size: 1, perSecond: 1 });
  await budget.take();
  const pause = new AbortController();
  const abandoned = expect(budget.take({ signal: pause.signal })).rejects.toThrow(CallAbandoned);
  const admitted = take(budget, ['next']);
  pause.abort();
  await abandoned;
  await vi.advanceTimersByTimeAsync(1100);
  expect(admitted).toEqual(['next']);
});
