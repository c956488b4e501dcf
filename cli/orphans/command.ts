import { Command } from 'commander';
import { flag } from '../manager/flags.ts';
import { list, positiveDuration } from '../manager/values.ts';
import { endpointsOption, managerNamespaceOption, outputOption, repeatable, withHelp } from '../shared/options.ts';
import { finish } from '../shared/output.ts';
import type { OrphansFlags } from './flags.ts';

function clusterKey(text: string): OrphansFlags['cluster'] {
  const [, namespace, name] = /^(?:([a-z0-9-]+)\/)?([\w.-]+)$/.exec(text) ?? [];
  if (!name) throw new Error('expected <namespace>/<name>, or a name alone');
  return { namespace, name };
}

export function orphansCommand(): Command {
  const command = new Command('orphans')
    .description("list AWS resources with Capstan's or CAPA's tags that no object owns, or delete one cluster's")
    .addOption(repeatable('--kubeconfig <file>', 'a management cluster that uses these AWS accounts'))
    .addOption(repeatable('--region <names>', "where to look (default: the clusters' regions and AWS_REGION)", list))
    .addOption(flag('--cluster <namespace/name>', 'only what was made for this Cluster', clusterKey))
    .addOption(repeatable('--owner-id <ids>', 'only what has one of these owner ids', list))
    .option('--delete', 'delete the orphans of --cluster, after showing them and asking')
    .option('-y, --yes', 'do not ask')
    .addOption(flag('--timeout <duration>', 'how long a deletion may take', positiveDuration, '45m'))
    .addOption(managerNamespaceOption())
    .addOption(endpointsOption())
    .addOption(outputOption('text', 'json'))
    .action(async (flags: OrphansFlags) => finish(await (await import('./run.ts')).runOrphans(flags), flags.output));
  const examples = [
    'capstan orphans',
    'capstan orphans --kubeconfig prod.yaml --kubeconfig staging.yaml --region eu-west-1,us-east-2',
    "capstan orphans -o json | jq -r '.orphans[].id'",
    'capstan orphans --cluster team-a/prod --region eu-west-1 --delete',
  ];
  return withHelp(command, examples, {
    ok: 'there are none, or all were deleted',
    found: 'there are orphans',
    attention: 'something could not be seen, or a deletion was refused or did not finish',
  });
}
