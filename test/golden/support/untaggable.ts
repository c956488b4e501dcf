// Rules, queues and DNS records carry their owner in a description, a policy's id or a TXT record, in place of a tag.
import type { Site } from './site.ts';

/** The writes by which such a mark changes. They could change more, which `untaggableEffects` would show. */
export const marksOwner =
  /:(UpdateSecurityGroupRuleDescriptionsIngress|SetQueueAttributes|PutRule|ChangeResourceRecordSets)$/;

/** What those resources do, without their marks. */
export async function untaggableEffects(site: Site): Promise<unknown[]> {
  const { ec2, sqs, eventBridge, route53 } = site.aws;
  const readers: Record<string, (id: string) => Promise<unknown>> = {
    'security-group': async (id) => (await ec2.describeSecurityGroups({ GroupIds: [id] })).SecurityGroups,
    queue: async (QueueUrl) =>
      JSON.parse((await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['Policy'] })).Attributes?.Policy ?? '{}'),
    'event-rule': (Name) => eventBridge.describeRule({ Name }),
    'hosted-zone': async (HostedZoneId) =>
      (await route53.listResourceRecordSets({ HostedZoneId })).ResourceRecordSets.filter(({ Type }) => Type !== 'TXT'),
  };
  const found = await Promise.all((await site.resources()).flatMap(({ kind, id }) => readers[kind]?.(id) ?? []));
  const marks = ['Description', 'Id', 'Sid', 'Tags', '$metadata'];
  return JSON.parse(JSON.stringify(found, (key, value) => (marks.includes(key) ? undefined : value)));
}
