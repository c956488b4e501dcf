import { expect, test } from 'vitest';
import { CallAbandoned } from '../account/errors.ts';
import { replayOnce, SharedLaunch } from './shared-launch.ts';

const wanted = { request: {}, tags: {}, windowMs: 300_000, stub: () => Buffer.from('stub') };
const started = { instances: [{ id: 'i-1' }] };

async function replayAfter(error: Error | undefined) {
  const session = { caller: { send: () => Promise.reject(error) } };
  const shared = new SharedLaunch(session, wanted, 2, () => undefined);
  if (!error) shared.cancel();
  await Promise.allSettled([shared.launch(), shared.launch()]);
  return (await replayOnce(shared.id, shared.call, async () => started)).instances;
}

test('a shared launch whose members were told that it started nothing is never replayed', async () => {
  expect(await replayAfter(undefined)).toEqual([]);
  expect(await replayAfter(new CallAbandoned('too late'))).toEqual([]);
});

test('a shared launch whose result is unknown is replayed', async () => {
  expect(await replayAfter(new Error('no reply'))).toEqual(started.instances);
});
