import { X509Certificate, createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { createSecureContext, getCiphers, type SecureContextOptions } from 'node:tls';
import { messageOf } from './errors.ts';
import type { Logger } from './log.ts';
import type { Service } from './manager.ts';

export type TlsPolicy = Pick<SecureContextOptions, 'minVersion' | 'ciphers'>;

export interface ServingCertificate {
  readonly current: SecureContextOptions;
  onChange(listener: () => void): void;
}

interface KeyPair {
  cert: string;
  key: string;
}

/**
 * tls.crt and tls.key in a folder. The files are compared on a timer: Kubernetes renews a mounted Secret by swapping
 * a symbolic link above them, which file notifications miss.
 */
export class CertificateFolder implements ServingCertificate, Service {
  readonly #folder: string;
  readonly #policy: TlsPolicy;
  readonly #log: Logger;
  readonly #intervalMs: number;
  readonly #listeners: (() => void)[] = [];
  #pair: KeyPair;
  #lastProblem?: string;
  #timer?: NodeJS.Timeout;

  constructor(folder: string, policy: TlsPolicy, log: Logger, intervalMs = 5000) {
    this.#folder = folder;
    this.#policy = policy;
    this.#log = log;
    this.#intervalMs = intervalMs;
    try {
      this.#pair = verified(this.#read());
    } catch (error) {
      throw new Error(`cannot load the serving certificate from ${folder}: ${messageOf(error)}`, { cause: error });
    }
  }

  get current(): SecureContextOptions {
    return { ...this.#policy, ...this.#pair };
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  start(): void {
    this.#timer = setInterval(() => this.#reload(), this.#intervalMs);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #read(): KeyPair {
    const read = (name: string): string => readFileSync(path.join(this.#folder, name), 'utf8');
    return { cert: read('tls.crt'), key: read('tls.key') };
  }

  #reload(): void {
    try {
      const pair = this.#read();
      if (pair.cert === this.#pair.cert && pair.key === this.#pair.key) return;
      this.#pair = verified(pair);
      this.#lastProblem = undefined;
      for (const listener of this.#listeners) listener();
      this.#log.info('Loaded a new serving certificate');
    } catch (err) {
      if (messageOf(err) !== this.#lastProblem) this.#log.warn({ err }, 'Keeping the old serving certificate');
      this.#lastProblem = messageOf(err);
    }
  }
}

function verified(pair: KeyPair): KeyPair {
  const matches = new X509Certificate(pair.cert).checkPrivateKey(createPrivateKey(pair.key));
  if (!matches) throw new Error('tls.key is not the key of tls.crt');
  createSecureContext(pair);
  return pair;
}

/** Turns the IANA name of a cipher suite, as Kubernetes flags spell it, into OpenSSL's. */
export function opensslCipher(ianaName: string): string {
  const [, exchange, cipher] = /^TLS_(\w+)_WITH_(\w+)$/.exec(ianaName) ?? [];
  const name = cipher
    ? `${exchange}_${cipher}`
        .replace(/^RSA_/, '')
        .replace(/AES_(\d+)(_CBC)?/, 'AES$1')
        .replace('POLY1305_SHA256', 'POLY1305')
        .replaceAll('_', '-')
    : ianaName;
  if (!ianaName.startsWith('TLS_') || !getCiphers().includes(name.toLowerCase())) {
    throw new Error(`cipher suite ${ianaName} is unknown or no longer supported`);
  }
  return name;
}
