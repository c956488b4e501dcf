import { declarePermissions } from '../../cloud/declarations/declaration.ts';
import { allow, arn, type Grant, serviceLinkedRole, type Setup } from '../../cloud/declarations/grants.ts';

// prettier-ignore
function machines(setup: Setup): Grant[] {
  const secrets = [arn(setup, 'secretsmanager', 'secret:aws.cluster.x-k8s.io/*')];
  const parameters = { on: [arn(setup, 'ssm', 'parameter/cluster.x-k8s.io/*')], for: 'bootstrap data in SSM' };
  const roles = [arn(setup, 'iam', `role/*${setup.nameSuffix}`), ...setup.passRoles];
  return [
    allow('ec2', `DescribeDhcpOptions DescribeImages DescribeInstanceTypes DescribeInstances DescribeKeyPairs
      DescribeNetworkInterfaces DescribeVolumes ModifyInstanceMetadataOptions ModifyNetworkInterfaceAttribute
      RunInstances TerminateInstances`),
    allow('ec2', 'AllocateHosts DescribeHosts ReleaseHosts', { for: 'dedicated hosts' }),
    allow('ec2', 'DisassociateAddress'),
    allow('ec2', 'AssociateAddress', { for: "a machine's Elastic IP" }),
    allow('ec2', 'DescribeInstanceStatus GetConsoleOutput', { for: 'saying why a machine did not join' }),
    allow('ec2', 'ModifyPrivateDnsNameOptions', { for: "changing a machine's DNS records" }),
    allow('iam', 'PassRole', { on: roles, for: 'the standard instance profiles', implied: true }),
    allow('secretsmanager', 'CreateSecret DeleteSecret', { on: secrets, for: 'bootstrap data in Secrets Manager' }),
    allow('secretsmanager', 'TagResource', { on: secrets, for: 'bootstrap data in Secrets Manager', implied: true }),
    allow('ssm', 'DeleteParameter PutParameter', parameters),
    allow('ssm', 'AddTagsToResource', { ...parameters, implied: true }),
    allow('tag', 'GetResources'),
    serviceLinkedRole(setup, 'spot', 'Spot instance'),
  ];
}

declarePermissions({
  core: machines,
  eks: (setup) => [
    allow('ssm', 'GetParameter', {
      on: [arn(setup, 'ssm', 'parameter/aws/service/eks/optimized-ami/*')],
      for: "looking up EKS's images",
    }),
  ],
});
