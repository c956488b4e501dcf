import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { renewing } from './credentials.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const minutes = 60_000;

function setUp(lifeMs) {
  const sts = { issued: 0, down: false };
  const credentials = renewing('key', async () => {
    if (sts.down) throw new Error('down');
    return {
      accessKeyId: `key ${++sts.issued}`,
      secretAccessKey: '',
      expiration: lifeMs && new Date(Date.now() + lifeMs),
    };
  });
  const after = (ms) => (
    vi.advanceTimersByTime(ms),
    credentials.provider().then(
      ({ accessKeyId }) => accessKeyId,
      ({ message }) => message,
    )
  );
  return { sts, credentials, after };
}

test('a session is renewed well before it ends, and lasts through a short outage', async () => {
  const { sts, after } = setUp(60 * minutes);
  expect([await after(0), await after(39 * minutes), await after(2 * minutes)]).toEqual(['key 1', 'key 1', 'key 2']);
  sts.down = true;
  expect([await after(50 * minutes), await after(10 * minutes)]).toEqual(['key 2', 'down']);
  sts.down = false;
  expect(await after(0)).toBe('key 3');
});

test('keys without an expiry are read again soon, and rejected ones at once', async () => {
  const { credentials, after } = setUp(undefined);
  expect([await after(0), await after(1000), await after(10_000)]).toEqual(['key 1', 'key 1', 'key 2']);
  credentials.invalidate();
  expect(await after(0)).toBe('key 3');
});
