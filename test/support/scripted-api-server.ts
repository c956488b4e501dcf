// A workload API server on loopback that does what a real one would not.
import { once } from 'node:events';
import https from 'node:https';
import { Readable } from 'node:stream';
import { generate } from 'selfsigned';

const extensions = [
  {
    name: 'subjectAltName',
    altNames: [
      { type: 7, ip: '127.0.0.1' },
      { type: 2, value: 'localhost' },
    ],
  },
];
const pair = generate([{ name: 'commonName', value: 'api' }], { keyType: 'ec', algorithm: 'sha256', extensions });

export function kubeconfigOf(cluster, user = {}) {
  return JSON.stringify({
    clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1', ...cluster } }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  });
}

/** `answer` gets the URL, and gives a value to send as JSON, or a generator of text. */
export async function scriptedApiServer(answer) {
  const { cert, private: key } = await pair;
  const server = https.createServer({ cert, key }, (request, response) => {
    const body = answer(new URL(request.url, 'https://api'), response);
    if (body === undefined) return;
    response.setHeader('content-type', 'application/json');
    Readable.from(Symbol.iterator in body ? body : [JSON.stringify(body)]).pipe(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': btoa(cert) };
  return {
    port,
    kubeconfig: (fields = {}) => kubeconfigOf({ ...cluster, ...fields }),
    close: () => void server.close().closeAllConnections(),
  };
}

export function* endless(next) {
  for (let index = 1; ; index++) yield next(index);
}
