import { expect, test } from 'vitest';
import { TrespassCheck } from './trespass.ts';

async function verify(calls, writes) {
  const inventory = async () => [{ id: 'vpc-1', tags: { Name: 'shard-a-round-1-vpc' } }];
  const check = new TrespassCheck({ sandbox: { aws: { inventory }, gateway: { calls }, kubeWrites: () => writes } });
  await check.survey();
  check.verify();
}

const read = (accessKey) => ({ accessKey, action: 'DescribeSubnets', params: { Filter: [{ Value: ['vpc-1'] }] } });
const write = (writer, name) => ({ writer, verb: 'update', resource: 'awsmachines', name });

test('a shard may touch its own, and what is nobody’s', () =>
  expect(verify([read('shard-a')], [write('shard-b', 'shard-b-0'), write('shard-b', 'default')])).resolves.toBe());

test.each([
  [[read('shard-b')], [], 'shard-b sent DescribeSubnets for vpc-1'],
  [[], [write('shard-a', 'shard-b-0')], 'shard-a sent update awsmachines for shard-b-0'],
])('but nothing of the other’s', (calls, writes, message) => expect(verify(calls, writes)).rejects.toThrow(message));
