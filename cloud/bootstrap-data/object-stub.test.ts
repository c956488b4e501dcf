import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { S3Client } from '@aws-sdk/client-s3';
import { expect, onTestFinished, test } from 'vitest';
import { dataFile } from './boot-scripts.ts';
import { objectStub } from './boot-stub.ts';

const role = { AccessKeyId: 'ASIAINSTANCE', SecretAccessKey: 'instance-secret', Token: 'instance-token' };
const data = Buffer.from([0x1f, 0x8b, 0xff, 0x00]);
const path = '/machine-pool/workers/0123';

/** Runs the stub's boot hook against a loopback server that plays both the metadata service and S3. */
async function fetchWith(query: string): Promise<{ saved: Buffer; request: IncomingMessage }> {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    if (request.url!.startsWith(path)) requests.push(request);
    response.end(
      request.url!.startsWith(path) ? data : request.url!.endsWith('/nodes') ? JSON.stringify(role) : 'nodes',
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const folder = await mkdtemp(join(tmpdir(), 'capstan-object-'));
  onTestFinished(() => rm(folder, { recursive: true }).then(() => void server.close()));
  const local = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const stub = objectStub(new URL(local + path + query), 'eu-west-1').toString();
  const script = /<<'PYTHON'[^\n]*\n(.*?)\nPYTHON\n/s
    .exec(stub)![1]!
    .replace(/http:\/\/(169\.254\.169\.254|\[fd00:ec2::254\])/g, local)
    .replaceAll('/dev/console', join(folder, 'console'))
    .replaceAll(dataFile, join(folder, 'data'));
  expect(new Set(script.match(/https?:\/\/[^/"]+/g))).toEqual(new Set([local]));
  await promisify(execFile)('python3', ['-c', script], { env: { PATH: process.env.PATH } });
  return { saved: await readFile(join(folder, 'data')), request: requests[0]! };
}

test("an object is fetched with the instance's role, signed as the SDK would sign", async () => {
  const { saved, request } = await fetchWith('');
  const credentials = {
    accessKeyId: role.AccessKeyId,
    secretAccessKey: role.SecretAccessKey,
    sessionToken: role.Token,
  };
  const signer = await new S3Client({ region: 'eu-west-1', credentials }).config.signer();
  const signingDate = new Date(
    String(request.headers['x-amz-date']).replace(/^(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'),
  );
  const headers = { host: request.headers.host! };
  const signed = await signer.sign(
    { method: 'GET', protocol: 'http:', hostname: '127.0.0.1', path, headers },
    { signingDate },
  );
  expect([saved, request.headers.authorization]).toEqual([data, signed.headers.authorization]);
});

test('a presigned URL is fetched as it is', async () => {
  const { saved, request } = await fetchWith('?X-Amz-Signature=a%2Fb');
  expect([saved, request.url, request.headers.authorization]).toEqual([
    data,
    `${path}?X-Amz-Signature=a%2Fb`,
    undefined,
  ]);
});
