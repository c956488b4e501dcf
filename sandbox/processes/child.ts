import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { eventually } from '../wait.ts';

// The program replaces the shell and keeps its pid. A subshell stays behind on a pipe from us: the kernel closes
// that pipe however we die, so not even SIGKILL leaves the program running.
const tether = '(read -r _ <&3 || kill -9 $$) >/dev/null 2>&1 & exec "$@" 3<&-';
const keptLogBytes = 8 << 20;

export interface ChildOptions {
  env?: NodeJS.ProcessEnv;
  /** Leaves stdout to the caller instead of logging it. */
  ownStdout?: boolean;
}

/** A program that never outlives this process. */
export class Child {
  readonly process: ChildProcessWithoutNullStreams;
  /** Resolves with the exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  running = true;
  readonly #name: string;
  #log = '';

  constructor(command: string[], { env = process.env, ownStdout = false }: ChildOptions = {}) {
    this.#name = command[0] ?? '';
    // Detached, so that Ctrl-C reaches only us and we choose the order of shutdown.
    this.process = spawn('/bin/sh', ['-c', tether, 'sh', ...command], {
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    const leash = this.process.stdio[3] as Writable;
    for (const input of [leash, this.process.stdin]) input.on('error', () => undefined);
    for (const output of ownStdout ? [this.process.stderr] : [this.process.stdout, this.process.stderr]) {
      output.setEncoding('utf8').on('data', (chunk: string) => this.#append(chunk));
    }
    this.process.once('exit', () => leash.end('\n'));
    this.exited = new Promise((resolve) => {
      this.process.once('close', (code) => {
        this.running = false;
        resolve(code);
      });
    });
  }

  get log(): string {
    return this.#log;
  }

  async waitUntil(ready: () => Promise<boolean>): Promise<void> {
    try {
      await eventually(ready, { timeout: 180_000, interval: 100, guard: () => this.#assertRunning() });
    } catch (cause) {
      await this.kill();
      throw new Error(`${this.#name} did not start:\n${this.#log.slice(-4000)}`, { cause });
    }
  }

  kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.process.kill(signal);
    return this.exited;
  }

  #assertRunning(): void {
    if (!this.running) throw new Error(`${this.#name} exited`);
  }

  #append(chunk: string): void {
    this.#log += chunk;
    if (this.#log.length > 2 * keptLogBytes) this.#log = this.#log.slice(-keptLogBytes);
  }
}

export interface Scratch {
  path: string;
  remove(): Promise<void>;
}

/** A temporary directory that goes away with this process. */
export function scratchDirectory(): Scratch {
  const path = mkdtempSync(join(tmpdir(), 'capstan-'));
  // The second try catches files that a dying program wrote meanwhile.
  const script = 'read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }';
  const sweeper = spawn('/bin/sh', ['-c', script, path], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  const swept = new Promise<void>((resolve) => sweeper.once('exit', () => resolve()));
  return {
    path,
    remove() {
      sweeper.stdin.end();
      return swept;
    },
  };
}
