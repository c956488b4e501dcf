import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ref, type Kube, type KubeObject } from '../../../sandbox/kube/client.ts';
import type { ApiServer } from '../../../sandbox/processes/api-server.ts';
import { writeCertificate } from '../../../sandbox/processes/certificate.ts';
import { Manager } from '../../../sandbox/processes/manager.ts';
import { loopback, reservePort } from '../../../sandbox/processes/ports.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { merge, text, texts, tree, trees, type Tree } from '../../../sandbox/tree.ts';
import { commandOf } from './inputs.ts';

/** Does what cert-manager's injector does, and leads the webhook Service to a port on this machine. */
async function routeWebhooks(kube: Kube, certificate: KubeObject, caBundle: string, port: number): Promise<void> {
  const { namespace, name } = certificate.metadata;
  const kinds = ['CustomResourceDefinition', 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];
  const provider = `cluster.x-k8s.io/provider=${certificate.metadata.labels!['cluster.x-k8s.io/provider']}`;
  const route = { clientConfig: { caBundle, service: { port } } };
  for (const object of (await Promise.all(kinds.map((kind) => kube.list(kind, undefined, provider)))).flat()) {
    if (object.metadata.annotations?.['cert-manager.io/inject-ca-from'] !== `${namespace}/${name}`) continue;
    if (object.webhooks) {
      const webhooks = trees(object, 'webhooks').map((webhook) => merge(webhook, { ...route, timeoutSeconds: 30 }));
      await kube.patch(object, { webhooks });
    } else if (tree(object, 'spec.conversion.webhook')) {
      await kube.patch(object, { spec: { conversion: { webhook: route } } });
    }
  }
  const [service] = text(certificate, 'spec.dnsNames')!.split('.');
  await kube.patch(ref('Service', namespace, service!), { spec: { type: 'ExternalName', externalName: loopback } });
}

async function tokenOf(kube: Kube, namespace: string | undefined, account: string): Promise<string> {
  const request = { spec: { expirationSeconds: 7200 } };
  const path = `${kube.path(ref('ServiceAccount', namespace, account))}/token`;
  return JSON.parse(await kube.send('POST', path, request)).status.token;
}

/** Writes the pod's Secret volumes under `directory`, and returns its plain variables with their paths moved there. */
async function mount(kube: Kube, namespace: string | undefined, pod: Tree, directory: string) {
  for (const { name, mountPath } of trees(pod, 'containers.volumeMounts')) {
    const volume = trees(pod, 'volumes').find((each) => each.name === name);
    const secret = await kube.find(ref('Secret', namespace, text(volume, 'secret.secretName') ?? 'none'));
    mkdirSync(directory + mountPath, { recursive: true });
    for (const [key, value] of Object.entries(secret?.data ?? {})) {
      writeFileSync(join(directory + mountPath, key), atob(value));
    }
  }
  const plain = trees(pod, 'containers.env').filter(({ value }) => value !== undefined);
  return Object.fromEntries(plain.map(({ name, value }) => [name, String(value).replace(/^\//, `${directory}/`)]));
}

/** Plays the kubelet: runs a Deployment's manager as a process, with its arguments, Secrets and service account. */
export async function runPod(sandbox: Sandbox, server: ApiServer, deployment: KubeObject): Promise<Manager> {
  const { kube } = server;
  const { namespace, name } = deployment.metadata;
  const pod = tree(deployment, 'spec.template.spec')!;
  const directory = mkdtempSync(join(sandbox.directory, name));
  const kubeconfig = join(directory, 'kubeconfig');
  writeFileSync(kubeconfig, server.kubeconfigFor(await tokenOf(kube, namespace, text(pod, 'serviceAccountName')!)));

  const [certificate] = await kube.list('Certificate', namespace);
  const caBundle = btoa(await writeCertificate(directory, texts(certificate, 'spec.dnsNames')));
  const webhookPort = await reservePort();
  await routeWebhooks(kube, certificate!, caBundle, webhookPort);

  // Without the sandbox's keys, the manager has only the credentials that were installed with it.
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION, ...shared } = sandbox.env;
  const own = await mount(kube, namespace, pod, directory);
  // The gateway tunnels nothing, so as a proxy it stops any call that would leave the machine.
  const proxy = { HTTPS_PROXY: sandbox.gateway.url, NO_PROXY: '127.0.0.0/8,localhost' };
  const env = { ...shared, ...proxy, ...own, KUBECONFIG: kubeconfig, POD_NAMESPACE: namespace, GOGC: '300' };
  const command = commandOf(text(pod, 'containers.image')!, texts(pod, 'containers.args'));
  const manager = await Manager.create({ env, certDirectory: directory, webhookPort }, { command });
  return manager.start();
}
