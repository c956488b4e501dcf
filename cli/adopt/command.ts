import { Command, Option } from 'commander';
import { flag } from '../manager/flags.ts';
import { list, namespace } from '../manager/values.ts';
import { endpointsOption, managerNamespaceOption, outputOption, repeatable, withHelp } from '../shared/options.ts';
import { finish } from '../shared/output.ts';
import type { AdoptFlags } from './flags.ts';

export function adoptCommand(): Command {
  const command = new Command('adopt')
    .description('bind objects to the AWS resources that exist, with your own credentials, after showing how')
    .option('--kubeconfig <file>', 'the management cluster')
    .addOption(flag('-n, --namespace <name>', 'the clusters of this namespace', namespace))
    .option('--cluster <name>', 'only this Cluster of the namespace')
    .addOption(new Option('-A, --all', 'the clusters of all namespaces').conflicts(['namespace', 'cluster']))
    .addOption(flag('--from <namespace>', 'where the objects were before, if they name no resource', namespace))
    .addOption(repeatable('--take-from <owner>', 'take from this live object, or from all in this namespace', list))
    .option('--owner-id <id>', 'which former cluster to take, where several fit')
    .addOption(repeatable('--resource <ids>', 'also take these resources, which have no owner tag', list))
    .option('--own-vpc', "make the spec's VPC the cluster's own, so that it is deleted with the cluster")
    .option('--leave-unmatched', 'go on although a pool or profile would be made again beside a former one')
    .addOption(new Option('--dry-run', 'only show what would be done').conflicts('yes'))
    .option('-y, --yes', 'do not ask')
    .addOption(managerNamespaceOption())
    .addOption(endpointsOption())
    .addOption(outputOption('text', 'json'))
    .action(async (flags: AdoptFlags) => finish(await (await import('./run.ts')).runAdopt(flags), flags.output));
  const examples = [
    'capstan adopt -n team-a --cluster prod',
    'capstan adopt -n team-b --from team-a',
    'capstan adopt --all --dry-run',
  ];
  return withHelp(command, examples, {
    ok: 'everything is bound',
    found: 'something would be bound, and was not confirmed',
    attention: 'a cluster cannot be adopted as it is, or its adoption did not finish',
  });
}
