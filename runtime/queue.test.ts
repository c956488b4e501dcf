import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { WorkQueue } from './queue.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function drain(queue) {
  const keys = [];
  for (let item = queue.take(); item; item = queue.take()) keys.push(item.key);
  keys.forEach((key) => queue.finish(key));
  return keys;
}

test('urgent keys overtake background keys, and a duplicate takes the higher priority', () => {
  const queue = new WorkQueue(() => {});
  for (const key of ['a', 'b', 'c']) queue.add(key, { background: true });
  for (const key of ['d', 'b', 'd']) queue.add(key);
  queue.add('d', { background: true });
  expect(drain(queue)).toEqual(['d', 'b', 'a', 'c']);
});

test('the earlier time wins', () => {
  const queue = new WorkQueue(() => {});
  for (const afterMs of [500, 100, 900]) queue.add('a', { afterMs });
  vi.advanceTimersByTime(99);
  expect(drain(queue)).toEqual([]);
  vi.advanceTimersByTime(1);
  expect(drain(queue)).toEqual(['a']);
  vi.runAllTimers();
  expect(drain(queue)).toEqual([]);
});

test('a delay beyond the range of timers does not fire at once', () => {
  const queue = new WorkQueue(() => {});
  queue.add('a', { afterMs: Infinity });
  vi.advanceTimersByTime(3_600_000);
  expect(drain(queue)).toEqual([]);
  queue.close();
  expect(vi.getTimerCount()).toBe(0);
});

test('no key runs twice at once, and none is lost or invented', () => {
  const step = fc.record({
    action: fc.constantFrom('add', 'take', 'finish', 'wait'),
    key: fc.constantFrom('a', 'b', 'c'),
    background: fc.boolean(),
    afterMs: fc.constantFrom(0, 0, 5, 50),
  });
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const queue = new WorkQueue(() => {});
    const [owed, running] = [new Set(), new Set()];
    for (const { action, key, ...options } of steps) {
      if (action === 'add') queue.add(key, options);
      if (action === 'add') owed.add(key);
      if (action === 'wait') vi.advanceTimersByTime(options.afterMs);
      if (action === 'finish' && running.delete(key)) queue.finish(key);
      const item = action === 'take' && queue.take();
      if (!item) continue;
      expect(running.has(item.key)).toBe(false);
      expect(owed.delete(item.key)).toBe(true);
      running.add(item.key);
    }
    running.forEach((key) => queue.finish(key));
    vi.runAllTimers();
    expect(drain(queue).sort()).toEqual([...owed].sort());
  });
  return fc.assert(property, { seed: 1, numRuns: 300 });
});
