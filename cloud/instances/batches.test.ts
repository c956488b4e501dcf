import { expect, test } from 'vitest';
import { CallAbandoned } from '../account/errors.ts';
import { Batch, replayOnce } from './batches.ts';

const order = { request: {}, tags: {}, windowMs: 300_000, stub: () => Buffer.from('stub') };
const started = { instances: [{ id: 'i-1' }] };

async function replayAfter(error: Error | undefined) {
  const session = { caller: { send: () => Promise.reject(error) } };
  const batch = new Batch(session, order, 2, () => undefined);
  if (!error) batch.callOff();
  await Promise.allSettled([batch.launch(), batch.launch()]);
  return (await replayOnce(batch.id, batch.call, async () => started)).instances;
}

test('a batch whose machines were told that it started nothing is never replayed', async () => {
  expect(await replayAfter(undefined)).toEqual([]);
  expect(await replayAfter(new CallAbandoned('too late'))).toEqual([]);
});

test('a batch whose outcome is unknown is replayed', async () => {
  expect(await replayAfter(new Error('no reply'))).toEqual(started.instances);
});
