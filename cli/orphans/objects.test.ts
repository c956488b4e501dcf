import { expect, it } from 'vitest';
import { claimsIn } from './objects.ts';

it('lets a cluster claim its name in its own region, or in all if it names none', () => {
  const object = (kind, name, region) => ({ kind, metadata: { name }, spec: { region } });
  const objects = [
    object('AWSCluster', 'here', 'eu-west-1'),
    object('AWSCluster', 'there', 'us-east-2'),
    object('AWSManagedControlPlane', 'anywhere'),
    object('AWSMachine', 'machine'),
  ];
  expect([...claimsIn('eu-west-1', objects).clusterNames]).toEqual(['here', 'anywhere']);
});
