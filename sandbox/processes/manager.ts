import { join } from 'node:path';
import { Child } from './child.ts';
import { loopback, reservePort } from './ports.ts';

export const managerNamespace = 'capa-system';

export interface ManagerOptions {
  /** Default: `node dist/capstan.js manager`. */
  command?: string[];
  /** Added after the sandbox's own flags, so they win. */
  flags?: string[];
  env?: NodeJS.ProcessEnv;
  /** Also gets the log, as it is written. */
  output?: NodeJS.WritableStream;
}

/** What a sandbox gives each of its managers. */
interface ManagerSetting {
  env: NodeJS.ProcessEnv;
  certDirectory: string;
  webhookPort: number;
}

const capstan = [
  process.execPath,
  join(import.meta.dirname, '../../dist/capstan.js'),
  'manager',
  `--webhook-host=${loopback}`,
];

/** A manager process that can be stopped, killed and started again on the same ports. */
export class Manager {
  readonly healthUrl: string;
  /** HTTPS and authenticated, unless the flags have --insecure-diagnostics. */
  readonly diagnosticsAddress: string;
  readonly webhookPort: number;
  readonly #setting: ManagerSetting;
  readonly #runs: Child[] = [];
  #options: ManagerOptions;

  static async create(setting: ManagerSetting, options: ManagerOptions): Promise<Manager> {
    return new Manager(setting, options, await reservePort(), await reservePort());
  }

  private constructor(setting: ManagerSetting, options: ManagerOptions, health: number, diagnostics: number) {
    this.#setting = setting;
    this.#options = options;
    this.healthUrl = `http://${loopback}:${health}`;
    this.diagnosticsAddress = `${loopback}:${diagnostics}`;
    this.webhookPort = setting.webhookPort;
  }

  get pid(): number | undefined {
    return this.#current?.process.pid;
  }

  get running(): boolean {
    return this.#current?.running ?? false;
  }

  /** The exit code of the latest run, once it ends. */
  get exited(): Promise<number | null> {
    return this.#current?.exited ?? Promise.resolve(null);
  }

  /** The output of all runs. */
  get log(): string {
    return this.#runs.map((run) => run.log).join('');
  }

  /** Starts the process and waits for /readyz. `changes` replace options from here on. */
  async start(changes: ManagerOptions = {}): Promise<this> {
    if (this.running) throw new Error('The manager is already running');
    this.#options = { ...this.#options, ...changes };
    const { command = capstan, flags = [], env, output } = this.#options;
    const child = new Child(
      [
        ...command,
        `--health-addr=${new URL(this.healthUrl).host}`,
        `--diagnostics-address=${this.diagnosticsAddress}`,
        `--webhook-port=${this.webhookPort}`,
        `--webhook-cert-dir=${this.#setting.certDirectory}`,
        ...flags,
      ],
      { env: { ...this.#setting.env, ...env } },
    );
    this.#runs.push(child);
    for (const stream of [child.process.stdout, child.process.stderr]) if (output) stream.pipe(output, { end: false });
    await child.waitUntil(async () => (await fetch(`${this.healthUrl}/readyz`)).ok);
    return this;
  }

  /** Asks for a clean shutdown and returns the exit code. */
  stop(): Promise<number | null> {
    return this.#current?.kill('SIGTERM') ?? this.exited;
  }

  async kill(): Promise<void> {
    await this.#current?.kill();
  }

  async restart(changes?: ManagerOptions): Promise<void> {
    await this.stop();
    await this.start(changes);
  }

  get #current(): Child | undefined {
    return this.#runs.at(-1);
  }
}
