import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { staticCredentials } from './credentials.ts';
import { Sessions } from './session.ts';

const folder = mkdtempSync(join(tmpdir(), 'capstan-http-'));
const bundle = join(folder, 'ca.pem');
const identity =
  '<GetCallerIdentityResponse><GetCallerIdentityResult><Account>42</Account><Arn>arn:aws-cn:iam::42:user/a</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>';
const tunnels = [];
let sts, proxy;

const urlOf = (scheme, server) => `${scheme}://127.0.0.1:${server.address().port}`;

beforeAll(async () => {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }];
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'sts' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions,
  });
  writeFileSync(bundle, cert);
  sts = https.createServer({ cert, key }, (_, response) => response.setHeader('connection', 'close').end(identity));
  proxy = http.createServer().on('connect', (request, client) => {
    tunnels.push(request.url);
    const upstream = connect(sts.address().port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const socket of [client, upstream]) socket.on('error', () => undefined);
    client.pipe(upstream).pipe(client);
  });
  await Promise.all([sts, proxy].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => [sts.close(), proxy.close(), rmSync(folder, { recursive: true })]);

function open(env) {
  for (const name of ['AWS_CA_BUNDLE', 'HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy'])
    vi.stubEnv(name, env[name]);
  tunnels.length = 0;
  const endpoints = [{ signingRegion: 'cn-north-1', service: 'sts', url: urlOf('https', sts) }];
  return new Sessions({ endpoints, syncPeriodMs: 1000 }).open(
    staticCredentials({ accessKeyId: 'a', secretAccessKey: 'b' }),
    'cn-north-1',
  );
}

test('a private CA is trusted only through the bundle', async () => {
  await expect(open({})).rejects.toThrow(/self.signed/);
  expect(await open({ AWS_CA_BUNDLE: bundle })).toMatchObject({ accountId: '42', partition: 'aws-cn' });
});

test('calls go through HTTPS_PROXY, with the bundle, unless NO_PROXY says otherwise', async () => {
  const env = { AWS_CA_BUNDLE: bundle, HTTPS_PROXY: urlOf('http', proxy) };
  await open(env);
  expect(tunnels).toEqual([`127.0.0.1:${sts.address().port}`]);
  await open({ ...env, NO_PROXY: 'example.test,127.0.0.1' });
  expect(tunnels).toEqual([]);
});
