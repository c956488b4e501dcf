import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { KubeClient } from '../runtime/client.ts';
import { kubeconfigOf, scriptedApiServer } from '../test/support/scripted-api-server.ts';
import { parseWorkloadKubeconfig } from './kubeconfig.ts';

const nestedAliases = Array.from(
  { length: 30 },
  (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`,
);

test.each([
  ...['exec', 'auth-provider', 'tokenFile', 'token-file', 'client-certificate', 'client-key'].map((field) => [
    `uses "${field}"`,
    kubeconfigOf({}, { [field]: 'absent' }),
  ]),
  ['uses "certificate-authority"', kubeconfigOf({ 'certificate-authority': 'absent' })],
  ['uses "exec"', kubeconfigOf({}, 'merged').replace('"merged"', '{ <<: { exec: { command: absent } } }')],
  ...['pac+file:///absent.pac', 'pac+data:,', 'socks4://127.0.0.1:1', '127.0.0.1:1'].map((url) => [
    'must start with http://, https:// or socks5://',
    kubeconfigOf({ 'proxy-url': url }),
  ]),
  ['must be an https URL', kubeconfigOf({ server: 'http://127.0.0.1:1', 'insecure-skip-tls-verify': true })],
  ['"client-key-data" must be text', kubeconfigOf({}, { 'client-key-data': { length: 2 ** 30 } })],
  ['client key is too long', kubeconfigOf({}, { 'client-key-data': 'a'.repeat(20_000) })],
  ['larger than 256 KiB', kubeconfigOf({}, { token: 'a'.repeat(2 ** 18) })],
  ['what its aliases stand for', ['a0: &a0 a', ...nestedAliases].join('\n')],
  ['may have 255 bytes', kubeconfigOf({ 'proxy-url': `socks5://${'a'.repeat(256)}:b@127.0.0.1:1` })],
  ['URI malformed', kubeconfigOf({ 'proxy-url': 'http://a:%zz@127.0.0.1:1' })],
  ['server is too long', kubeconfigOf({ server: `https://${'a.'.repeat(130)}invalid` })],
  ['no current context', 'just text'],
])('is refused, case %#: %s', (cause, text) => {
  expect(() => parseWorkloadKubeconfig(text)).toThrow(cause);
});

test.each(['users:\n- user: {token: hunter2\n  x: [', kubeconfigOf({ 'proxy-url': 'ftp://a:hunter2@127.0.0.1:1' })])(
  'credentials stay out of the error for %j',
  (text) => expect(() => parseWorkloadKubeconfig(text)).toThrow(/^(?!.*hunter2)/s),
);

test('entries that the current context does not name are never looked at', () => {
  const file = JSON.parse(kubeconfigOf({}, { token: 'mine' }));
  file.users.unshift({ name: 'other', user: { 'token-file': 'absent' } });
  expect(parseWorkloadKubeconfig(JSON.stringify(file)).users).toMatchObject([{ token: 'mine' }]);
});

const proxies = {
  http: (tunnel) =>
    http
      .createServer()
      .on('connect', ({ url }, socket) => tunnel(socket, url.split(':')[0], 'HTTP/1.1 200 OK\r\n\r\n')),
  socks5: (tunnel) =>
    net.createServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.from([5, 0]));
      const [request] = await once(socket, 'data');
      tunnel(socket, request.subarray(5, -2).toString(), Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    }),
};

test.each(Object.keys(proxies))('a proxy of type %s resolves the name and carries the connection', async (scheme) => {
  const server = await scriptedApiServer(() => ({ major: '1' }));
  const hosts = [];
  const proxy = proxies[scheme]((socket, host, greeting) => {
    hosts.push(host);
    const upstream = net.connect(server.port, '127.0.0.1');
    for (const each of [socket, upstream]) each.on('error', () => undefined);
    socket.write(greeting);
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const kubeconfig = server.kubeconfig({
    server: `https://localhost:${server.port}`,
    'proxy-url': `${scheme}://127.0.0.1:${proxy.address().port}`,
  });
  const client = new KubeClient(parseWorkloadKubeconfig(kubeconfig));
  onTestFinished(() => [client, server, proxy].forEach((each) => each.close()));
  for (let calls = 0; calls < 2; calls++) expect(await client.request('GET', '/version')).toEqual({ major: '1' });
  expect(hosts).toEqual(['localhost']);
});

// Vitest fails the run on an uncaught error, which would end the manager.
test.each(Object.keys(proxies))(
  'a broken key and a proxy of type %s that resets fail only the call',
  async (scheme) => {
    let tunnel;
    const proxy = proxies[scheme]((socket, _host, greeting) => (tunnel = socket).write(greeting));
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const cluster = { 'proxy-url': `${scheme}://127.0.0.1:${proxy.address().port}` };
    const client = new KubeClient(
      parseWorkloadKubeconfig(kubeconfigOf(cluster, { 'client-key-data': btoa('no key') })),
    );
    onTestFinished(() => client.close());
    await expect(client.request('GET', '/version')).rejects.toThrow('DECODER');
    await once(tunnel.resetAndDestroy(), 'close');
    await once(proxy.close(), 'close');
    await expect(client.request('GET', '/version')).rejects.toThrow('ECONNREFUSED');
  },
);
