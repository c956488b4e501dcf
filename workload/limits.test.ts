import { expect, onTestFinished, test } from 'vitest';
import { KubeClient } from '../runtime/client.ts';
import { createLogger } from '../runtime/log.ts';
import { endless, scriptedApiServer } from '../test/support/scripted-api-server.ts';
import { parseWorkloadKubeconfig } from './kubeconfig.ts';
import { workloadLimits } from './limits.ts';
import { nodes, NodeWatch } from './nodes.ts';

const filler = 'x'.repeat(2 ** 16);
const node = (name, fields = {}) => ({ metadata: { name: `${name}`, resourceVersion: '1' }, ...fields });
const page = (items, next) => ({ metadata: { resourceVersion: '1', continue: next }, items });
const event = (object) => `${JSON.stringify({ type: 'ADDED', object })}\n`;
const failing = (status, body) => (_url, response) => {
  response.statusCode = status;
  return body;
};
const onWatch = (events) => (url) => (url.searchParams.has('watch') ? events() : page([]));

async function clientOf(answer, limits = {}) {
  const server = await scriptedApiServer(answer);
  const client = new KubeClient(parseWorkloadKubeconfig(server.kubeconfig()), {
    limits: { ...workloadLimits, mibPerSecond: Infinity, ...limits },
  });
  onTestFinished(() => [client, server].forEach((each) => each.close()));
  return client;
}

test.each([
  ['a reply of more than 8 MiB', () => endless(() => filler)],
  [
    'a reply of more than 8 MiB',
    failing(
      500,
      endless(() => filler),
    ),
  ],
  ['over 1000 pages of nodes', () => page([], 'more')],
  ['over 20000 nodes', () => page(Array(5000).fill(node('a')), 'more')],
  ['over 16 MiB of nodes', () => page(Array(100).fill(node(filler)), 'more')],
  ['nodes for over 0.001 s', () => page([], 'more'), { listSeconds: 0.001 }],
  ['got no reply', (_, response) => void response.writeHead(101, { connection: 'upgrade', upgrade: 'a' }).end()],
])('a list fails, case %#: %s', async (cause, answer, limits) => {
  await expect((await clientOf(answer, limits)).list(nodes)).rejects.toThrow(cause);
});

test("an error does not keep a server's endless message", async () => {
  const client = await clientOf(failing(403, { message: filler }));
  await expect(client.list(nodes)).rejects.toSatisfy(({ status, message }) => status === 403 && message.length < 300);
});

test('a server that is faster than the rate is made to wait', async () => {
  const client = await clientOf(() => endless(() => filler), { mibPerSecond: 0.25 });
  await expect(client.list(nodes, {}, { timeoutMs: 1500 })).rejects.toThrow('timed out');
});

async function watchOf(answer) {
  const client = await clientOf(answer);
  const watch = new NodeWatch(async () => client, createLogger({ verbosity: 0, format: 'json', write: () => {} }));
  onTestFinished(() => watch.close());
  return watch;
}

test.each([
  ['over 1000 pages of nodes', () => page([], 'more')],
  ['a reply of more than 8 MiB', onWatch(() => endless(() => filler))],
  ['over 20000 nodes', onWatch(() => endless((index) => event(node(index))))],
  ['a Node whose name', () => page([node(filler)])],
  ['a Node whose name', onWatch(() => endless(() => event(node('a', { spec: { providerID: filler } }))))],
  ['not a number', () => ({ metadata: { resourceVersion: '1'.repeat(2 ** 20) }, items: [] })],
])('a cluster counts as unreachable, case %#: %s', async (cause, answer) => {
  const watch = await watchOf(answer);
  await expect
    .poll(() => watch.reach('pool', () => {}), { timeout: 30_000 })
    .toEqual({ state: 'unreachable', why: expect.stringContaining(cause) });
  expect(watch.informer.size).toBeLessThanOrEqual(workloadLimits.listObjects);
});

test('the largest cluster that Kubernetes supports is within the limits', async () => {
  const status = { images: [{ names: ['x'.repeat(20_000)] }] };
  const watch = await watchOf(({ pathname, searchParams }) => {
    if (searchParams.has('watch')) return undefined;
    if (pathname === '/version') return {};
    const [first, length] = ['continue', 'limit'].map((name) => Number(searchParams.get(name)));
    const items = Array.from({ length }, (_, index) => node(first + index, { status }));
    return page(items, first + length < 5000 ? `${first + length}` : undefined);
  });
  await watch.contacted;
  expect([watch.reach('pool', () => {}), watch.informer.size]).toEqual([{ state: 'reachable' }, 5000]);
});
