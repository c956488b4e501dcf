import { merge, text, texts, type Tree } from '../../tree.ts';
import { idOf, notFound, tagsOf } from '../ec2/kinds.ts';
import type { Model } from '../model.ts';

/** No instance really boots, so its console shows the value of this tag. */
export const consoleTag = 'sandbox:console';

/** The status check that this tag names fails: systemStatus, instanceStatus or attachedEbsStatus. */
export const impairedTag = 'sandbox:impaired';

/** The console, the status checks and the DNS records of an instance. */
export const instanceExtras: Model = (region) => {
  const dnsOptions = new Map<string, Tree>();

  async function instanceIn(params: Tree): Promise<Tree> {
    const instance = await region.find('instance', text(params, 'InstanceId'));
    if (!instance) throw notFound('instance', text(params, 'InstanceId'));
    return instance;
  }

  return {
    views: {
      instance: (instance) => {
        const privateDnsNameOptions = dnsOptions.get(idOf('instance', instance));
        return privateDnsNameOptions ? merge(instance, { privateDnsNameOptions }) : instance;
      },
    },
    handlers: {
      'ec2:GetConsoleOutput': async ({ params }) => {
        const instance = await instanceIn(params);
        return { instanceId: instance.instanceId, output: btoa(tagsOf(instance)[consoleTag] ?? '') };
      },
      'ec2:DescribeInstanceStatus': async ({ params }, next) => {
        const ids = texts(params, 'InstanceId');
        if (ids.length === 0) return next();
        const found = await Promise.all(ids.map((InstanceId) => instanceIn({ InstanceId })));
        const running = found.filter((instance) => text(instance, 'instanceState.name') === 'running');
        const statusOf = (instance: Tree): Tree => {
          const checks = ['systemStatus', 'instanceStatus', 'attachedEbsStatus'].map(
            (name) => [name, { status: tagsOf(instance)[impairedTag] === name ? 'impaired' : 'ok' }] as const,
          );
          return {
            instanceId: instance.instanceId,
            instanceState: instance.instanceState,
            ...Object.fromEntries(checks),
          };
        };
        return { instanceStatusSet: running.map(statusOf) };
      },
      'ec2:ModifyPrivateDnsNameOptions': async ({ params }) => {
        const id = idOf('instance', await instanceIn(params));
        const changes = {
          enableResourceNameDnsARecord: params.EnableResourceNameDnsARecord,
          enableResourceNameDnsAAAARecord: params.EnableResourceNameDnsAAAARecord,
        };
        dnsOptions.set(id, merge(dnsOptions.get(id) ?? {}, changes));
        return { return: true };
      },
    },
  };
};
