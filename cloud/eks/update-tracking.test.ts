import { expect, test } from 'vitest';
import { sentUpdateCodec } from './update-tracking.ts';

test.for([
  [
    '{"request":"95a2","id":"46cd-a8","at":1,"failures":0,"template":2,"started":true}',
    { of: '95a2', updateId: '46cd-a8', at: 1, failures: 0, template: 2, started: true },
  ],
  [
    '{"request":"95a2","at":1,"failures":2,"error":"no \\"id\\""}',
    { of: '95a2', at: 1, failures: 2, error: 'no "id"' },
  ],
  ['{"of":"1.31","at":1,"updateId":"46cd"}', { of: '1.31', at: 1, updateId: '46cd' }],
])('an update in format 1 opens whole: %s', ([stored, expected]) => {
  expect(sentUpdateCodec.decode(stored)).toEqual(expected);
});
