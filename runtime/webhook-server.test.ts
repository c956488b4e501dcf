import { once } from 'node:events';
import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { generate } from 'selfsigned';
import { expect, onTestFinished, test } from 'vitest';
import { createLogger } from './log.ts';
import { Metrics } from './metrics.ts';
import { CertificateFolder, opensslCipher } from './tls.ts';
import { maxWebhookBodyBytes, webhookServer } from './webhook-server.ts';

const poll = { timeout: 30_000 };
const issue = (name) => generate([{ name: 'commonName', value: name }], { algorithm: 'sha256' });
const [first, second] = await Promise.all(['first', 'second'].map(issue));

/** Writes the files as the kubelet does: into a new folder, to which it then swings the ..data link. */
function mount(folder, cert, key) {
  const data = mkdtempSync(path.join(folder, '..version'));
  writeFileSync(path.join(data, 'tls.crt'), cert);
  writeFileSync(path.join(data, 'tls.key'), key);
  symlinkSync(data, path.join(folder, '..next'));
  renameSync(path.join(folder, '..next'), path.join(folder, '..data'));
}

async function start(policy = {}) {
  const folder = mkdtempSync(path.join(tmpdir(), 'capstan-certs-'));
  mount(folder, first.cert, first.private);
  for (const name of ['tls.crt', 'tls.key']) symlinkSync(`..data/${name}`, path.join(folder, name));
  const logged = [];
  const log = createLogger({ verbosity: 0, format: 'text', write: (line) => logged.push(line) });
  const metrics = new Metrics();
  const certificate = new CertificateFolder(folder, policy, log, 20);
  const routes = new Map([
    ['/echo', (body) => ({ got: body })],
    ['/broken', (body) => body.a.b],
  ]);
  const server = webhookServer({ address: { host: '127.0.0.1', port: 0 }, certificate, routes, log, metrics });
  await Promise.all([certificate.start(), server.start()]);
  onTestFinished(async () => {
    await Promise.all([certificate.stop(), server.stop()]);
    rmSync(folder, { recursive: true });
  });

  async function post(route, body, options = {}) {
    const agent = new https.Agent({ keepAlive: true, rejectUnauthorized: false });
    const request = https.request({
      host: '127.0.0.1',
      port: server.port,
      path: route,
      method: 'POST',
      agent,
      ...options,
    });
    const [reply] = await once(request.end(body), 'response');
    const tls = {
      issuedTo: reply.socket.getPeerCertificate().subject.CN,
      cipher: reply.socket.getCipher().standardName,
    };
    const result = { status: reply.statusCode, body: await text(reply), ...tls };
    request.on('error', () => {});
    agent.destroy();
    return result;
  }
  return { folder, logged, metrics, post, log };
}

test('answers JSON, names bad requests, and counts both', async () => {
  const { post, metrics } = await start();
  expect(await post('/echo?timeout=10s', '{"a":"ü"}')).toMatchObject({ status: 200, body: '{"got":{"a":"ü"}}' });
  expect(await post('/echo', '{')).toMatchObject({ status: 400, body: 'the request body is not valid JSON' });
  expect(await post('/echo', '', { method: 'GET' })).toMatchObject({ status: 405 });
  expect(await post('/other', '{}')).toMatchObject({ status: 404 });
  expect(await post('/broken', '{}')).toMatchObject({ status: 500, body: 'internal error' });
  const counts = await metrics.render();
  expect(counts).toContain('controller_runtime_webhook_requests_total{webhook="/echo",code="200"} 1');
  expect(counts).toContain('controller_runtime_webhook_requests_total{webhook="/broken",code="500"} 1');
  expect(counts).not.toContain('/other');
});

test('refuses a body above the limit: a declared one before it is sent, a streamed one on the way', async () => {
  const { post } = await start();
  const size = maxWebhookBodyBytes + 1;
  expect(await post('/echo', '{', { headers: { 'content-length': size } })).toMatchObject({ status: 413 });
  const streamed = await post('/echo', Buffer.alloc(size), { headers: { 'transfer-encoding': 'chunked' } });
  expect(streamed).toMatchObject({ status: 413, body: expect.stringContaining(`${maxWebhookBodyBytes} bytes`) });
});

test('keeps its certificate while the files are broken, then takes the new one under the same policy', async () => {
  const { folder, logged, post } = await start({ minVersion: 'TLSv1.3' });
  mount(folder, second.cert, first.private);
  await expect.poll(() => logged.join(), poll).toContain('tls.key is not the key of tls.crt');
  expect(await post('/echo', '1')).toMatchObject({ issuedTo: 'first' });
  mount(folder, second.cert, second.private);
  await expect.poll(() => post('/echo', '1'), poll).toMatchObject({ issuedTo: 'second' });
  await expect(post('/echo', '1', { maxVersion: 'TLSv1.2' })).rejects.toThrow(/protocol version/);
});

test('offers only the chosen cipher suites on TLS 1.2, and still speaks TLS 1.3', async () => {
  const cipher = 'TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256';
  const { post } = await start({ ciphers: opensslCipher(cipher) });
  expect(await post('/echo', '1', { maxVersion: 'TLSv1.2' })).toMatchObject({ cipher });
  expect(await post('/echo', '1', { minVersion: 'TLSv1.3' })).toMatchObject({ status: 200 });
});

test('names the folder when there is no certificate', async () => {
  const { folder, log } = await start();
  mkdirSync(path.join(folder, 'empty'));
  expect(() => new CertificateFolder(path.join(folder, 'empty'), {}, log)).toThrow(/certificate from .*empty: ENOENT/);
});

test.each([
  ['TLS_AES_128_GCM_SHA256', 'TLS_AES_128_GCM_SHA256'],
  ['TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384', 'ECDHE-ECDSA-AES256-GCM-SHA384'],
  ['TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA', 'ECDHE-RSA-AES128-SHA'],
  ['TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305', 'ECDHE-RSA-CHACHA20-POLY1305'],
  ['TLS_RSA_WITH_AES_128_GCM_SHA256', 'AES128-GCM-SHA256'],
])('knows the cipher suite %s', (iana, openssl) => expect(opensslCipher(iana)).toBe(openssl));
