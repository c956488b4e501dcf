import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Controller, done, failed, requeueAfter } from './controller.ts';
import { createLogger } from './log.ts';
import { Metrics } from './metrics.ts';
import { aborted } from './time.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function start(reconcile, concurrency = 1) {
  const logged = [];
  const log = createLogger({ verbosity: 0, format: 'json', write: (line) => logged.push(JSON.parse(line)) });
  const [metrics, stop] = [new Metrics(), new AbortController()];
  const controller = new Controller({ name: 'widget', concurrency, reconcile }, log, metrics);
  return { controller, metrics, logged, stop, stopped: controller.run(stop.signal) };
}

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

test('failures back off up to five minutes, and a success starts afresh', async () => {
  let passes = 0;
  const { controller, logged, metrics } = start(async () => {
    if (++passes === 21 || passes === 23) return done;
    throw new Error('denied');
  });
  for (let round = 0; round < 2; round++) {
    controller.enqueue('ns/a');
    await vi.runAllTimersAsync();
  }
  const delays = logged.map((line) => line.retryAfterMs);
  expect(logged[0]).toMatchObject({ controller: 'widget', namespace: 'ns', name: 'a', err: 'denied' });
  expect(delays.slice(0, 16)).toEqual(delays.slice(0, 16).toSorted((a, b) => a - b));
  expect(delays[19]).toBeGreaterThanOrEqual(225_000);
  expect(delays[19]).toBeLessThanOrEqual(300_000);
  expect(delays[20]).toBeLessThanOrEqual(5);
  expect(await metrics.render()).toContain('controller_runtime_reconcile_errors_total{controller="widget"} 21');
});

test("a reconciler's own delays hold, and the priority is kept", async () => {
  const outcomes = [failed(new Error('no'), 1000), requeueAfter(2000), done];
  const passes = [];
  const { controller } = start(async (_key, { background }) => {
    passes.push([Math.round(performance.now() / 1000), background]);
    return outcomes.shift();
  });
  controller.enqueue('a', { background: true });
  await vi.runAllTimersAsync();
  expect(passes).toEqual([
    [0, true],
    [1, true],
    [3, true],
  ]);
});

test('concurrency is a limit, which a pass can step out of without giving up its key', async () => {
  const started = [];
  const { controller } = start(async (key, { releaseWorker }) => {
    started.push(key);
    if (key === 'slow') [1, 2].forEach(releaseWorker);
    await wait(key === 'slow' ? 1000 : 100);
    return done;
  });
  controller.enqueue('slow');
  await vi.advanceTimersByTimeAsync(10);
  for (const key of ['slow', 'a', 'b']) controller.enqueue(key);
  await vi.advanceTimersByTimeAsync(50);
  expect(started).toEqual(['slow', 'a']);
  await vi.advanceTimersByTimeAsync(500);
  expect(started).toEqual(['slow', 'a', 'b']);
  await vi.runAllTimersAsync();
  expect(started).toEqual(['slow', 'a', 'b', 'slow']);
});

test('a large backlog fills every worker', async () => {
  const { controller, metrics } = start(() => wait(60_000).then(() => done), 100);
  for (let i = 0; i < 250; i++) controller.enqueue(`k${i}`);
  await vi.advanceTimersByTimeAsync(100);
  const text = await metrics.render();
  expect(text).toContain('controller_runtime_active_workers{controller="widget"} 100');
  expect(text).toContain('workqueue_depth{name="widget",controller="widget",priority="0"} 150');
});

test('stopping waits for running passes and starts no more', async () => {
  const ended = [];
  const { controller, stop, stopped } = start(async (key, { signal }) => {
    await aborted(signal);
    await wait(100);
    ended.push(key);
    return requeueAfter(1);
  });
  for (const key of ['a', 'b']) controller.enqueue(key);
  await vi.advanceTimersByTimeAsync(10);
  stop.abort();
  const endedAtStop = stopped.then(() => [...ended]);
  await vi.runAllTimersAsync();
  expect(await endedAtStop).toEqual(['a']);
  expect(ended).toEqual(['a']);
});
