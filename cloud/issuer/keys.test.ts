import { generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { publicKeys, rotate } from './keys.ts';

const pems = [0, 1, 2].map(() =>
  generateKeyPairSync('ec', {
    namedCurve: 'P-384',
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'sec1', format: 'pem' },
  }),
);
const keys = pems.flatMap(({ publicKey }) => publicKeys(publicKey));
const hour = 3_600_000;

test('a private key gives its public half and no more, however the file was saved', () => {
  const text = `\ufeff# keys\n${pems[0].privateKey}\n${pems[1].publicKey}`.replaceAll('\n', '\r\n');
  expect(publicKeys(text)).toEqual(keys.slice(0, 2));
  expect(Object.keys(keys[0]).sort()).toEqual(['alg', 'crv', 'kid', 'kty', 'use', 'x', 'y']);
  expect(keys[0].alg).toBe('ES384');
});

test('a key is published while a token of it can be valid, and goes after a full roll', async () => {
  const step = fc.record({ key: fc.constantFrom(...keys), rolls: fc.boolean(), hours: fc.nat(30) });
  const property = fc.property(fc.array(step, { minLength: 1 }), (steps) => {
    let [known, now, machine] = [[], 0, undefined];
    const lastSigned = new Map();
    const look = (key, name) => {
      const source = { listed: [key], signing: [key], machines: name ? [name] : [] };
      known = rotate(known, source, 24 * hour, new Date(now));
      expect(rotate(known, source, 24 * hour, new Date(now))).toEqual(known);
      return known.map(({ jwk }) => jwk.kid);
    };
    for (const [index, { key, rolls, hours }] of steps.entries()) {
      now += hours * hour;
      if (machine) lastSigned.set(machine.key.kid, now);
      look(key, machine?.name);
      if (rolls) machine = { key, name: `machine-${index}` };
      const needed = [...lastSigned].filter(([, time]) => time + 24 * hour > now).map(([kid]) => kid);
      expect(look(key, machine?.name)).toEqual(expect.arrayContaining([key.kid, ...needed]));
    }
    const { key } = steps.at(-1);
    look(key, 'last');
    now += 24 * hour;
    expect(look(key, 'last')).toEqual([key.kid]);
  });
  await fc.assert(property, { seed: 1 });
});
