import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { EventRecorder } from './events.ts';
import { createLogger } from './log.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const object = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'a' } };

function recorderOver(write) {
  const client = {
    create: async (_type, event) => write({ ...event }),
    patch: async (_type, _ref, patch) => write(patch),
  };
  return new EventRecorder(client, createLogger({ verbosity: 0, format: 'json', write: () => {} }));
}

test('a stream of repeats costs one write in ten seconds, and none after it ends', async () => {
  const written = [];
  const recorder = recorderOver((event) => written.push(event));
  for (let i = 0; i < 150; i++) {
    recorder.record(object, 'Warning', 'Denied', 'again');
    await vi.advanceTimersByTimeAsync(100);
  }
  await vi.runAllTimersAsync();
  expect(written.map((event) => event.count)).toEqual([1, 100, 150]);
  expect(written[0].metadata.namespace).toBe('default');
});

test('a flood is cut off, and failed writes do not stop later ones', async () => {
  let writes = 0;
  const recorder = recorderOver(() => Promise.reject(new Error(`refused ${++writes}`)));
  for (let i = 0; i < 3000; i++) recorder.record(object, 'Normal', 'Flood', `number ${i}`);
  await recorder.flush();
  expect(writes).toBe(2048);
});
