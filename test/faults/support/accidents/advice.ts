import { setTimeout as sleep } from 'node:timers/promises';
import { ignoring } from '../../../../sandbox/kube/client.ts';
import { condition } from '../../../envtest/support/conditions.ts';
import type { Tenant } from '../tenant.ts';
import { isOwning, watched } from './objects.ts';

/** Plays a user who sets whatever annotation the message of a stopped object asks for. */
export async function followAdvice(tenant: Tenant, log: string[], signal: AbortSignal): Promise<void> {
  for (; !signal.aborted; await sleep(100)) {
    for (const object of watched(tenant).filter(isOwning)) {
      const { reason, message } = condition(object, 'Ready') ?? {};
      const [, key, value] = /set the annotation (\S+) to "(\w+)"/.exec(String(message)) ?? [];
      if (!key || object.metadata.annotations?.[key] === value) continue;
      const metadata = { resourceVersion: object.metadata.resourceVersion, annotations: { [key]: value } };
      if (await tenant.sandbox.kube.patch(object, { metadata }).catch(ignoring(404, 409)))
        log.push(`  followed the advice of ${reason} on ${object.kind} ${object.metadata.name}`);
    }
  }
}
