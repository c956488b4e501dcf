import { expect, test } from 'vitest';
import { base36Hash, eksName } from './names.ts';

test("the hash matches CAPA's name for a long load balancer", () => {
  expect(base36Hash('anotherverylongtoolongname', 28)).toBe('t8gnrbbifaaf5d0k4xmwui3xwvip');
});

test.each([
  ['prod.eu', 'default', 100, 'default_prod_eu'],
  ['a'.repeat(91), 'default', 100, `default_${'a'.repeat(91)}`],
  ['a'.repeat(100), 'default', 100, 'capa_2pjnjw2f10ooi8nlz75g0dp4s81'],
])('the EKS name of %s', (name, namespace, max, expected) => {
  expect(eksName(name, namespace, max)).toBe(expected);
});

test('a name of exactly the limit is hashed', () => {
  expect(eksName('a'.repeat(92), 'default', 100)).toMatch(/^capa_[0-9a-z]{27}$/);
});
