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

// prettier-ignore
function pools(setup: Setup): Grant[] {
  const on = [arn(setup, 'autoscaling', 'autoScalingGroup:*:autoScalingGroupName/*')];
  return [
    allow('ec2', `CreateLaunchTemplate CreateLaunchTemplateVersion DeleteLaunchTemplate DeleteLaunchTemplateVersions
      DescribeLaunchTemplateVersions DescribeLaunchTemplates`),
    allow('autoscaling', 'DescribeAutoScalingGroups DescribeInstanceRefreshes DescribeLifecycleHooks'),
    allow('autoscaling', `CancelInstanceRefresh CreateAutoScalingGroup CreateOrUpdateTags DeleteAutoScalingGroup
      DeleteLifecycleHook DeleteTags PutLifecycleHook StartInstanceRefresh UpdateAutoScalingGroup`, { on }),
    allow('autoscaling', 'CompleteLifecycleAction RecordLifecycleActionHeartbeat', { on, for: 'draining pool nodes' }),
    allow('autoscaling', 'ResumeProcesses SuspendProcesses', { on, for: 'suspendProcesses' }),
    allow('autoscaling', 'TerminateInstanceInAutoScalingGroup', { on, for: "deleting a pool's Machines" }),
    allow('autoscaling', 'DescribeScalingActivities', { for: 'saying why a pool cannot grow' }),
    allow('ec2', 'DescribeSpotInstanceRequests', { for: 'draining Spot nodes before an interruption' }),
    serviceLinkedRole(setup, 'autoscaling', 'Auto Scaling group'),
  ];
}

// prettier-ignore
function eks(setup: Setup): Grant[] {
  const [cluster, nodegroup] = [[arn(setup, 'eks', 'cluster/*')], [arn(setup, 'eks', 'nodegroup/*/*/*')]];
  const roles = [arn(setup, 'iam', 'role/*')];
  const passedTo = (service: string, purpose?: string): Grant => {
    const condition = { test: 'StringEquals', key: 'iam:PassedToService', values: [service] };
    return allow('iam', 'PassRole', { on: roles, condition, for: purpose, implied: true });
  };
  const keys = { test: 'ForAnyValue:StringLike', key: 'kms:ResourceAliases', values: ['alias/cluster-api-provider-aws-*'] };
  return [
    allow('eks', `AssociateEncryptionConfig AssociateIdentityProviderConfig CreateNodegroup DeleteCluster
      DescribeCluster UpdateClusterConfig UpdateClusterVersion`, { on: cluster }),
    allow('eks', 'DeleteNodegroup DescribeNodegroup UpdateNodegroupConfig UpdateNodegroupVersion', { on: nodegroup }),
    // AWS allows no resource for CreateCluster; the others act on the parts of a cluster, each with its own kind of ARN.
    allow('eks', 'CreateCluster', { for: 'new EKS clusters' }),
    allow('eks', 'TagResource UntagResource', { for: 'tags on the parts of an EKS cluster' }),
    allow('eks', 'CreateAddon DeleteAddon DescribeAddon UpdateAddon', { for: 'add-ons' }),
    allow('eks', `AssociateAccessPolicy CreateAccessEntry DeleteAccessEntry DescribeAccessEntry DisassociateAccessPolicy
      ListAccessEntries ListAssociatedAccessPolicies UpdateAccessEntry`, { for: 'access entries' }),
    allow('eks', 'DescribeIdentityProviderConfig DisassociateIdentityProviderConfig ListIdentityProviderConfigs',
      { for: 'identity providers' }),
    allow('eks', `CreatePodIdentityAssociation DeletePodIdentityAssociation DescribePodIdentityAssociation
      ListPodIdentityAssociations UpdatePodIdentityAssociation`, { for: 'pod identities' }),
    allow('eks', 'DescribeUpdate', { for: 'saying why an EKS update failed' }),
    allow('iam', 'GetRole ListAttachedRolePolicies', { on: roles }),
    allow('iam', 'GetInstanceProfile',
      { on: [arn(setup, 'iam', 'instance-profile/*')], for: 'instance profiles that are not named as their role' }),
    allow('ssm', 'GetParameter',
      { on: [arn(setup, 'ssm', 'parameter/aws/service/eks/optimized-ami/*')], for: "looking up EKS's images" }),
    allow('kms', 'CreateGrant DescribeKey', { condition: keys, for: 'encrypting Secrets', implied: true }),
    passedTo('eks.amazonaws.com'),
    passedTo('pods.eks.amazonaws.com', 'pod identities'),
    serviceLinkedRole(setup, 'eks', 'EKS cluster'),
    serviceLinkedRole(setup, 'eks-nodegroup', 'node group'),
  ];
}

function fargate(setup: Setup): Grant[] {
  return [
    allow('eks', 'CreateFargateProfile DeleteFargateProfile DescribeFargateProfile', { for: 'Fargate profiles' }),
    serviceLinkedRole(setup, 'eks-fargate', 'Fargate profile'),
  ];
}

// prettier-ignore
function eksRoles(setup: Setup): Grant[] {
  const on = [arn(setup, 'iam', 'role/*')];
  const values = ['AmazonEKS*', 'AmazonEC2ContainerRegistry*'].map((name) => `arn:${setup.partition}:iam::aws:policy/${name}`);
  const condition = setup.gates.EKSAllowAddRoles ? undefined : { test: 'ArnLike', key: 'iam:PolicyARN', values };
  return [
    allow('iam', 'CreateRole DeleteRole DetachRolePolicy TagRole', { on }),
    allow('iam', 'AttachRolePolicy', { on, condition }),
    allow('iam', 'DeleteRolePolicy ListRolePolicies UntagRole UpdateAssumeRolePolicy', { on, for: 'repairing roles' }),
    allow('iam', `CreateOpenIDConnectProvider DeleteOpenIDConnectProvider GetOpenIDConnectProvider
      TagOpenIDConnectProvider UntagOpenIDConnectProvider`,
      { on: [arn(setup, 'iam', 'oidc-provider/*')], for: 'OIDC providers' }),
  ];
}

declarePermissions({ core: machines, pools, eks, fargate, eksRoles });
