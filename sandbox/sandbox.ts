import { join } from 'node:path';
import { Core } from './core/core.ts';
import { EksEndpoints } from './eks/endpoints.ts';
import { Aws } from './gateway/aws.ts';
import { Gateway } from './gateway/gateway.ts';
import type { Settings } from './gateway/settings.ts';
import type { Kube } from './kube/client.ts';
import {
  admitManager,
  coreCrds,
  installCrds,
  installWebhooks,
  readManifests,
  type WebhookTarget,
} from './kube/install.ts';
import { ApiServer, type KubeWrite } from './processes/api-server.ts';
import { writeCertificate } from './processes/certificate.ts';
import { scratchDirectory, type Scratch } from './processes/child.ts';
import { startEtcd } from './processes/etcd.ts';
import { Manager, managerNamespace, type ManagerOptions } from './processes/manager.ts';
import { loopback, reservePort } from './processes/ports.ts';

export interface SandboxOptions {
  /** YAML files or directories with the provider's CRDs, whose manager then has every right. Default: Capstan's. */
  crds?: string[];
  /** The same for webhook configurations, which are installed when the first manager starts. */
  webhooks?: string[];
  /** False leaves out the stand-in for Cluster API core and its CRDs, to make room for the real one. */
  core?: boolean;
  aws?: Partial<Settings>;
  apiServerFlags?: string[];
}

function shipped(path: string): string[] {
  return [join(import.meta.dirname, '../config/kustomize', path)];
}

/** What has to be stopped, in the order it started. */
class Teardown {
  readonly #steps: (() => unknown)[] = [];

  add(step: () => unknown): void {
    this.#steps.push(step);
  }

  async run(): Promise<void> {
    for (const step of this.#steps.splice(0).reverse()) await step();
  }
}

/** A Kubernetes API server, a stand-in for Cluster API core, and a modelled AWS, all on this machine. */
export class Sandbox {
  readonly directory: string;
  readonly gateway: Gateway;
  readonly aws: Aws;
  readonly apiServer: ApiServer;
  readonly kube: Kube;
  readonly core: Core;
  readonly eks: EksEndpoints;
  readonly managers: Manager[] = [];
  readonly #parts: Parts;
  #workloads = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.directory = parts.scratch.path;
    this.gateway = parts.gateway;
    this.aws = new Aws(parts.gateway);
    this.apiServer = parts.apiServer;
    this.kube = parts.apiServer.kube;
    this.core = new Core(this.kube);
    parts.teardown.add(() => this.core.stop());
    this.eks = parts.gateway.eksHost = new EksEndpoints(join(this.directory, 'eks'), () => this.startWorkloadCluster());
    parts.teardown.add(() => this.eks.stop());
  }

  /** The first manager, which serves the webhooks. */
  get manager(): Manager {
    const [first] = this.managers;
    if (!first) throw new Error('No manager has been started');
    return first;
  }

  /** An environment in which kubectl, a manager or an AWS client reaches this sandbox and nothing else. */
  get env(): NodeJS.ProcessEnv {
    return {
      PATH: process.env.PATH,
      HOME: this.directory,
      KUBECONFIG: this.apiServer.managerKubeconfig,
      POD_NAMESPACE: managerNamespace,
      AWS_ENDPOINT_URL: this.gateway.url,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: 'MANAGER',
      AWS_SECRET_ACCESS_KEY: 'sandbox',
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  }

  /** Starts a manager and waits until it is ready. Further ones, such as replicas, get ports of their own. */
  async startManager(options: ManagerOptions = {}): Promise<Manager> {
    const { webhook, teardown, options: sandbox } = this.#parts;
    const first = this.managers.length === 0;
    const webhookPort = first ? Number(new URL(webhook.url).port) : await reservePort();
    const certDirectory = join(this.directory, 'webhook');
    const manager = await Manager.create({ env: this.env, certDirectory, webhookPort }, options);
    this.managers.push(manager);
    teardown.add(() => manager.kill());
    if (first) await installWebhooks(this.kube, readManifests(sandbox.webhooks ?? shipped('webhook')), webhook);
    return manager.start();
  }

  /** Starts another API server, to play a workload cluster. It shares this sandbox's etcd process. */
  startWorkloadCluster(flags?: string[]): Promise<ApiServer> {
    const directory = join(this.directory, `workload-${++this.#workloads}`);
    return startApiServer(this.#parts.teardown, directory, this.#parts.etcdUrl, flags);
  }

  /** The managers' Kubernetes writes, without events and Leases. */
  kubeWrites(): KubeWrite[] {
    return this.apiServer.managerWrites();
  }

  stop(): Promise<void> {
    return this.#parts.teardown.run();
  }
}

interface Parts {
  options: SandboxOptions;
  teardown: Teardown;
  scratch: Scratch;
  gateway: Gateway;
  etcdUrl: string;
  apiServer: ApiServer;
  webhook: WebhookTarget;
}

async function startApiServer(
  teardown: Teardown,
  directory: string,
  etcdUrl: string,
  flags?: string[],
): Promise<ApiServer> {
  const server = await ApiServer.create({ directory, etcdUrl, flags });
  teardown.add(() => Promise.all([server.kube.close(), server.stop()]));
  return server.start();
}

async function startKubernetes(options: SandboxOptions, teardown: Teardown): Promise<Omit<Parts, 'gateway'>> {
  const scratch = scratchDirectory();
  teardown.add(() => scratch.remove());
  const etcd = await startEtcd(scratch.path);
  teardown.add(() => etcd.child.kill());
  const apiServer = await startApiServer(teardown, join(scratch.path, 'management'), etcd.url, options.apiServerFlags);
  const caBundle = btoa(await writeCertificate(join(scratch.path, 'webhook')));
  const webhook = { url: `https://${loopback}:${await reservePort()}`, caBundle };
  const crds = [...(options.core === false ? [] : coreCrds), ...readManifests(options.crds ?? shipped('crd/bases'))];
  const roles = readManifests(options.crds ? [] : shipped('rbac'));
  await Promise.all([installCrds(apiServer.kube, crds, webhook), admitManager(apiServer.kube, roles)]);
  return { options, teardown, scratch, etcdUrl: etcd.url, apiServer, webhook };
}

export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const teardown = new Teardown();
  const gateway = new Gateway();
  gateway.configure(options.aws ?? {});
  teardown.add(() => gateway.stop());
  const starting = [startKubernetes(options, teardown), gateway.start()] as const;
  try {
    const [parts] = await Promise.all(starting);
    const sandbox = new Sandbox({ ...parts, gateway });
    if (options.core !== false) sandbox.core.start();
    return sandbox;
  } catch (error) {
    await Promise.allSettled(starting);
    await teardown.run();
    throw error;
  }
}
