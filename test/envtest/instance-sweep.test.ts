import { expect } from 'vitest';
import { ownerIdAnnotation } from './support/backups.ts';
import { useSandbox } from './support/index.ts';
import { launch, readyCluster } from './support/machines.ts';

// The default sync period, so that no full read of the instances falls within the test.
const { test } = useSandbox({ manager: { flags: ['--sync-period=10m'] } });

test('the sweep notices each change of state, and reads no instance that just runs', async ({ scenario }) => {
  const { aws } = scenario;
  await readyCluster(scenario);
  const [running, stopped, terminated] = await Promise.all(
    ['running', 'stopped', 'terminated'].map((name) => launch(scenario, name)),
  );
  await scenario.quiet();
  aws.forgetCalls();
  await aws.ec2.stopInstances({ InstanceIds: [stopped.instance.InstanceId!] });
  await aws.ec2.terminateInstances({ InstanceIds: [terminated.instance.InstanceId!] });
  await scenario.condition(stopped.awsMachine, 'Ready', { reason: 'InstanceStopped' });
  await scenario.condition(terminated.awsMachine, 'Ready', { reason: 'InstanceTerminated' });

  await aws.ec2.startInstances({ InstanceIds: [stopped.instance.InstanceId!] });
  await scenario.condition(stopped.awsMachine, 'Ready');
  const asked = JSON.stringify(aws.calls('DescribeInstances').map(({ params }) => params));
  expect(asked).toContain(stopped.awsMachine.metadata.annotations[ownerIdAnnotation]);
  expect(asked).not.toContain(running.awsMachine.metadata.annotations[ownerIdAnnotation]);
});
