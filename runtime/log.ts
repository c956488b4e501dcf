import { pino, type Logger } from 'pino';
import { isFault, messageOf } from './errors.ts';

export type { Logger };

export interface LogOptions {
  /** Kubernetes-style verbosity. */
  verbosity: number;
  format: 'text' | 'json';
  write?: (line: string) => void;
}

/** Also reaches the logger's children, which inherit its level. */
export function setVerbosity(log: Logger, verbosity: number): void {
  log.level = levelFor(verbosity);
}

function levelFor(verbosity: number): 'info' | 'debug' | 'trace' {
  return verbosity >= 5 ? 'trace' : verbosity >= 2 ? 'debug' : 'info';
}

export function createLogger({ verbosity, format, write = (line) => process.stderr.write(line) }: LogOptions): Logger {
  return pino(
    {
      level: levelFor(verbosity),
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { err: describeError, error: describeError },
    },
    { write: (line) => write(format === 'json' ? line : toText(line)) },
  );
}

/** An SDK's errors carry whole requests, credentials included, so no field is logged but the message and `logDetail`. */
function describeError(error: unknown): string {
  const text = (isFault(error) && error.stack) || messageOf(error);
  const { logDetail } = (error ?? {}) as { logDetail?: string };
  return logDetail ? `${text} (${logDetail})` : text;
}

function toText(json: string): string {
  const { time, level, msg = '', ...fields } = JSON.parse(json) as Record<string, unknown>;
  const pairs = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  return `${String(time)} ${String(level).toUpperCase().padEnd(5)} ${JSON.stringify(msg)}${pairs.join('')}\n`;
}
