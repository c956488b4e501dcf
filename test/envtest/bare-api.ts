// An API server whose only companion is the conversion webhook: no manager, no admission and no AWS.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { readManifests } from '../../sandbox/kube/install.ts';
import { ApiServer } from '../../sandbox/processes/api-server.ts';
import { scratchDirectory } from '../../sandbox/processes/child.ts';
import { controlPlaneBinary, startEtcd } from '../../sandbox/processes/etcd.ts';
import { convertReview } from '../../webhooks/conversion/index.ts';

export const crdFolder = join(import.meta.dirname, '../../config/kustomize/crd/bases');

export async function startBareApi() {
  const scratch = scratchDirectory();
  const directory = join(scratch.path, 'api');
  const etcd = await startEtcd(scratch.path);
  const server = await (await ApiServer.create({ directory, etcdUrl: etcd.url })).start();
  const tls = { cert: server.certificate, key: readFileSync(join(directory, 'tls.key')) };
  const webhook = createServer(tls, async (request, response) => {
    response.setHeader('content-type', 'application/json').end(JSON.stringify(convertReview(await json(request))));
  });
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  const clientConfig = { url: `https://127.0.0.1:${webhook.address().port}/convert`, caBundle: btoa(tls.cert) };

  return {
    kube: server.kube,
    /** Our CRDs, pointed at the webhook. */
    crds() {
      const crds = readManifests([crdFolder]);
      for (const { spec } of crds) if (spec.conversion) spec.conversion.webhook.clientConfig = clientConfig;
      return crds;
    },
    async kubectl(...words) {
      const flags = [`--kubeconfig=${server.kubeconfig}`, `--cache-dir=${join(scratch.path, 'cache')}`];
      return (await promisify(execFile)(controlPlaneBinary('kubectl'), [...flags, ...words])).stdout;
    },
    async stop() {
      await Promise.all([server.kube.close(), server.stop(), etcd.child.kill()]);
      webhook.close().closeAllConnections();
      await scratch.remove();
    },
  };
}
