// An account's state is kept as the requests that made it. The sandbox gives them the same ids again, so the digests
// of ids in journals and launch template descriptions stay true.
import { isUtf8 } from 'node:buffer';
import { request } from 'undici';
import type { Call } from '../../../sandbox/gateway/calls.ts';
import type { Settings } from '../../../sandbox/gateway/settings.ts';
import { untilFinished } from '../../../sandbox/gateway/settings.ts';
import type { HttpRequest } from '../../../sandbox/processes/moto.ts';
import type { Site } from './site.ts';

interface AwsWrite {
  action: string;
  /** From the signature: the access key, a date, the region and the service. */
  credential: string;
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string;
  base64?: string;
}

/** A write, or the start of a wait that lasts until the golden is resumed. */
export type AwsStep = AwsWrite | { hold: keyof Settings };

const meaningfulHeader = /^(content-(type|encoding)|if-|x-amz-(?!date|user-agent|content-sha256|security-token))/;

export function stepOf({ service, action }: Call, { method, url, headers, body }: HttpRequest): AwsStep {
  return {
    action: `${service}:${action}`,
    credential: /Credential=([^,]+)/.exec(headers.authorization)![1].replace(/\/\d{8}\//, '/20000101/'),
    method,
    url,
    headers: Object.fromEntries(Object.entries(headers).filter(([name]) => meaningfulHeader.test(name))),
    ...(isUtf8(body) ? { body: body.toString() } : { base64: body.toString('base64') }),
  };
}

export async function replay({ aws, account, region }: Site, steps: AwsStep[]): Promise<void> {
  for (const step of steps) {
    // A write's delayed effects take place at the next call, which for the recorded manager was a read.
    await aws.gateway.region(region, account).inTurn(() => undefined);
    if ('hold' in step) {
      aws.configure({ [step.hold]: untilFinished });
      continue;
    }
    const { credential, method, url, body, base64 } = step;
    const headers = { ...step.headers, authorization: `AWS4-HMAC-SHA256 Credential=${credential}, Signature=0` };
    const reply = await request(aws.gateway.url + url, {
      method,
      headers,
      body: body ?? Buffer.from(base64!, 'base64'),
    });
    await reply.body.dump();
  }
}
