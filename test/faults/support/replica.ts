import type { Manager, ManagerOptions } from '../../../sandbox/processes/manager.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { eventually } from '../../../sandbox/wait.ts';
import { KubeProxy, type WriteHook } from './kube-proxy.ts';

/** A manager behind a proxy of its own. Like a pod, it is started again whenever it ends. */
export class Replica {
  readonly manager: Manager;
  readonly proxy: KubeProxy;
  /** The exit code of each run so far; null after a kill. */
  readonly exits: (number | null)[] = [];
  readonly #supervising: Promise<void>;
  #stopped = false;
  #downtime: Promise<unknown> | undefined;

  static async start(sandbox: Sandbox, { flags = [], env }: ManagerOptions, onWrite: WriteHook): Promise<Replica> {
    const proxy = await new KubeProxy(sandbox.apiServer, onWrite).start();
    const options = { flags: [...flags, '--webhook-port=0', '--diagnostics-address=0'] };
    return new Replica(
      await sandbox.startManager({ ...options, env: { ...env, KUBECONFIG: proxy.kubeconfig } }),
      proxy,
    );
  }

  private constructor(manager: Manager, proxy: KubeProxy) {
    this.manager = manager;
    this.proxy = proxy;
    this.#supervising = this.#supervise();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.manager.kill();
    await this.#supervising;
    this.proxy.stop();
  }

  /** Kills the manager, and starts it again only once `work` is done. */
  async whileDown(work: () => Promise<void>): Promise<void> {
    await eventually(() => this.manager.running);
    const done = this.manager.kill().then(work);
    this.#downtime = done.catch(() => undefined);
    await done;
  }

  async #supervise(): Promise<void> {
    for (;;) {
      this.exits.push(await this.manager.exited);
      await this.#downtime;
      if (this.#stopped) return;
      // It may be killed again before it is ready.
      await this.manager.start().catch(() => undefined);
    }
  }
}
