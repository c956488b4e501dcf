import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Batcher } from './batcher.ts';
import { AwsError } from './errors.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const codes = ['UnauthorizedOperation', 'OperationNotPermitted', 'InvalidInstanceID.NotFound'];
const ids = (count) => Array.from({ length: count }, (_, index) => `i-${index}`);

/** A write that, like TerminateInstances, fails as a whole if one of its keys is refused. */
function mergedWrite(name, isRefused) {
  const calls = [];
  const refusal = Object.assign(new Error(name), { name, $metadata: { httpStatusCode: 400 } });
  async function run(keys) {
    calls.push(keys);
    if (keys.some(isRefused)) throw new AwsError('ec2:TerminateInstances', refusal);
    return () => undefined;
  }
  const batcher = new Batcher({ maxKeys: 1000, gapMs: () => 0, isWrite: true, run });
  async function failing(keys, thenWaitMs = 1000) {
    const results = Promise.allSettled(keys.map((key) => batcher.request(key)));
    await vi.advanceTimersByTimeAsync(thenWaitMs);
    return (await results).flatMap(({ status }, index) => (status === 'rejected' ? keys[index] : []));
  }
  return { calls, failing };
}

test.for(codes)('one key that meets %s fails no other', (code) => {
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 1000 }), fc.nat(), async (count, position) => {
    const refused = `i-${position % count}`;
    const { calls, failing } = mergedWrite(code, (key) => key === refused);
    expect(await failing(ids(count))).toEqual([refused]);
    expect(calls.length).toBeLessThanOrEqual(21);
  });
  return fc.assert(property, { seed: 1, numRuns: 30 });
});

test.for(codes)('%s for every key takes few calls, and each retry within a minute takes one', async (code) => {
  const { calls, failing } = mergedWrite(code, () => true);
  expect(await failing(ids(1000))).toHaveLength(1000);
  expect(calls.splice(0).length).toBeLessThan(40);
  for (let retry = 0; retry < 5; retry++) await failing(ids(1000));
  expect(calls).toHaveLength(5);
});

test('retries get an allowed key through, however many refused ones come before it', async () => {
  const { failing } = mergedWrite(codes[0], (key) => key !== 'i-63');
  let left = ids(64);
  for (let retry = 0; retry < 500 && left.length === 64; retry++) left = await failing(left, 61_000);
  expect(left).toEqual(ids(63));
});

test('a throttled write is not split', async () => {
  const { calls, failing } = mergedWrite('RequestLimitExceeded', () => true);
  expect([await failing(ids(8)), calls.length]).toEqual([ids(8), 1]);
});
