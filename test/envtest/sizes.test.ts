import { expect } from 'vitest';
import { eventually, useSandbox } from './support/index.ts';

const { test } = useSandbox();

const rules = (length) =>
  Array(length).fill({
    description: 'a',
    protocol: 'tcp',
    fromPort: 1,
    toPort: 1,
    cidrBlocks: Array(1000).fill('x'),
  });
const withRules = (length) => ({ spec: { network: { additionalNodeIngressRules: rules(length) } } });

test('an oversized cluster is refused, and one that an earlier release admitted waits to be shortened', async ({
  scenario,
}) => {
  const { kube } = scenario;
  await expect(scenario.cluster(withRules(60))).rejects.toThrow('at most 50000 values');

  const [configuration] = await kube.list('ValidatingWebhookConfiguration');
  const namespaceSelector = { matchLabels: { nowhere: 'true' } };
  const setWebhooks = (webhooks) => kube.patch(configuration, { webhooks });
  await setWebhooks(configuration.webhooks.map((webhook) => ({ ...webhook, namespaceSelector })));
  const { awsCluster } = await eventually(() => scenario.cluster(withRules(60)));
  await setWebhooks(configuration.webhooks);
  await scenario.condition(awsCluster, 'Ready', { status: 'False', reason: 'SpecTooLarge' });
  expect(scenario.aws.calls()).toEqual([]);

  await kube.patch(awsCluster, withRules(0));
  await scenario.ready(awsCluster);
});
