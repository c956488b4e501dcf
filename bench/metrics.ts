import { Agent, request } from 'undici';
import type { Manager } from '../sandbox/processes/manager.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { sum } from './statistics.ts';

// The manager makes up the certificate of its loopback metrics port.
const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });

/** A manager's metrics, one line for each series. */
export async function scrape({ apiServer }: Sandbox, manager: Manager): Promise<string[]> {
  const headers = { authorization: `Bearer ${apiServer.tokens.admin}` };
  const { body } = await request(`https://${manager.diagnosticsAddress}/metrics`, { dispatcher, headers });
  return (await body.text()).split('\n').filter((line) => /^\w/.test(line));
}

/** The sum of a metric's series, or of those with this label. */
export function total(series: string[], name: string, label = ''): number {
  const chosen = series.filter((line) => line.split(/[ {]/, 1)[0] === name && line.includes(label));
  return sum(chosen.map((line) => Number(line.split(' ').at(-1))));
}
