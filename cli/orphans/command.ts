import { Command } from 'commander';
import { list } from '../manager/values.ts';
import { endpointsOption, outputOption, repeatable, withHelp } from '../shared/options.ts';
import { finish } from '../shared/output.ts';

export interface OrphansFlags {
  kubeconfig?: string[];
  region?: string[];
  serviceEndpoints?: string;
  output: string;
}

export function orphansCommand(): Command {
  const command = new Command('orphans')
    .description("list AWS resources with Capstan's or CAPA's tags that no object claims; deletes nothing")
    .addOption(repeatable('--kubeconfig <file>', 'a management cluster that uses this AWS account'))
    .addOption(repeatable('--region <names>', "where to look (default: the clusters' regions and AWS_REGION)", list))
    .addOption(endpointsOption())
    .addOption(outputOption('text', 'json'))
    .action(async (flags: OrphansFlags) => finish(await (await import('./run.ts')).listOrphans(flags)));
  const examples = [
    'capstan orphans',
    'capstan orphans --kubeconfig prod.yaml --kubeconfig staging.yaml --region eu-west-1,us-east-2',
    "capstan orphans -o json | jq -r '.orphans[].id'",
  ];
  return withHelp(command, examples, {
    ok: 'there are none',
    found: 'there are orphans',
    attention: 'some kinds could not be listed',
  });
}
