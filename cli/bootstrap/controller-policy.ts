// Every IAM action that the manager needs. A test holds this list against the SDK commands in cloud/, both ways.
import { issuerBucketPrefix } from '../../cloud/issuer/scope.ts';
import { ownerIdTag } from '../../cloud/ownership/binding.ts';
import { allow, arn, type Grant, serviceLinkedRole, type Setup } from './grants.ts';

// prettier-ignore
function network(): Grant[] {
  return [
    allow('ec2', `AllocateAddress AssociateRouteTable AssociateVpcCidrBlock AttachInternetGateway
      AuthorizeSecurityGroupIngress CreateCarrierGateway CreateEgressOnlyInternetGateway CreateInternetGateway
      CreateNatGateway CreateRoute CreateRouteTable CreateSecurityGroup CreateSubnet CreateTags CreateVpc
      CreateVpcEndpoint DeleteCarrierGateway DeleteEgressOnlyInternetGateway DeleteInternetGateway DeleteNatGateway
      DeleteRouteTable DeleteSecurityGroup DeleteSubnet DeleteTags DeleteVpc DeleteVpcEndpoints DescribeAddresses
      DescribeAvailabilityZones DescribeCarrierGateways DescribeEgressOnlyInternetGateways DescribeInternetGateways
      DescribeIpamPools DescribeNatGateways DescribeRouteTables DescribeSecurityGroups DescribeSubnets
      DescribeVpcAttribute DescribeVpcEndpoints DescribeVpcs DetachInternetGateway DisassociateAddress
      DisassociateRouteTable DisassociateVpcCidrBlock ModifySubnetAttribute ModifyVpcAttribute ModifyVpcEndpoint
      ReleaseAddress ReplaceRoute RevokeSecurityGroupEgress RevokeSecurityGroupIngress`),
    allow('ec2', 'AllocateIpamPoolCidr', { for: 'IPAM pools', implied: true }),
    allow('ec2', 'DeleteRoute', { for: 'removing routes that are no longer wanted' }),
    allow('ec2', 'DescribePublicIpv4Pools', { for: 'address pools' }),
    allow('ec2', 'UpdateSecurityGroupRuleDescriptionsIngress', { for: 'changing the descriptions of rules' }),
    allow('ec2', `DeleteNetworkInterface DeleteVolume DeleteVpcPeeringConnection DescribeVpcPeeringConnections
      RejectVpcPeeringConnection`, { for: 'removing what a workload cluster leaves' }),
  ];
}

// prettier-ignore
function balancers(setup: Setup): Grant[] {
  const service = 'elasticloadbalancing';
  return [
    allow(service, `AddTags ApplySecurityGroupsToLoadBalancer ConfigureHealthCheck CreateListener CreateLoadBalancer
      CreateTargetGroup DeleteListener DeleteLoadBalancer DeleteTargetGroup DeregisterInstancesFromLoadBalancer
      DeregisterTargets DescribeListeners DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeTags
      DescribeTargetGroups DescribeTargetHealth ModifyLoadBalancerAttributes ModifyTargetGroupAttributes
      RegisterInstancesWithLoadBalancer RegisterTargets RemoveTags SetSecurityGroups SetSubnets`),
    allow(service, `AttachLoadBalancerToSubnets CreateLoadBalancerListeners DeleteLoadBalancerListeners
      DetachLoadBalancerFromSubnets ModifyListener ModifyTargetGroup`, { for: 'changing a live load balancer' }),
    allow('ec2', 'DescribeAccountAttributes GetSecurityGroupsForVpc',
      { for: 'creating load balancers', implied: true }),
    serviceLinkedRole(setup, service, 'load balancer'),
  ];
}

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
function buckets({ partition, bucketPrefix }: Setup): Grant[] {
  const bucket = `arn:${partition}:s3:::${bucketPrefix}*`;
  return [
    allow('s3', 'CreateBucket DeleteBucket ListBucket PutBucketPolicy PutBucketTagging PutLifecycleConfiguration',
      { on: [bucket], for: 'buckets with the standard prefix' }),
    allow('s3', `GetBucketPolicy GetBucketTagging GetLifecycleConfiguration PutBucketPublicAccessBlock
      PutEncryptionConfiguration`, { on: [bucket], for: "checking and repairing a bucket's settings" }),
    allow('s3', 'GetBucketLogging PutBucketLogging', { on: [bucket], for: "logging access to a bucket" }),
    allow('s3', 'DeleteObject GetObject PutObject', { on: [`${bucket}/*`], for: 'buckets with the standard prefix' }),
  ];
}

// prettier-ignore
function apiNames({ partition, hostedZones }: Setup): Grant[] {
  const purpose = 'controlPlaneDNS';
  const zones = { on: hostedZones.map((id) => `arn:${partition}:route53:::hostedzone/${id}`), for: purpose };
  const condition = { test: 'ForAllValues:StringEquals', key: 'route53:ChangeResourceRecordSetsRecordTypes', values: ['A', 'AAAA', 'TXT'] };
  return [
    allow('route53', 'AssociateVPCWithHostedZone DisassociateVPCFromHostedZone GetHostedZone ListResourceRecordSets', zones),
    allow('route53', 'ChangeResourceRecordSets', { ...zones, condition }),
    allow('route53', 'GetChange', { for: purpose }),
    allow('elasticloadbalancing', 'DescribeInstanceHealth', { for: 'renaming a classic load balancer' }),
  ];
}

// prettier-ignore
function issuers(setup: Setup): Grant[] {
  const { partition, account } = setup;
  const purpose = 'serviceAccountIssuer';
  const bucket = `arn:${partition}:s3:::${issuerBucketPrefix}*`;
  const hosts = partition === 'aws' ? '*.cloudfront.net' : `${issuerBucketPrefix}*`;
  const on = [`arn:aws:cloudfront::${account}:distribution/*`];
  const condition = { test: 'StringLike', key: `aws:ResourceTag/${ownerIdTag}`, values: ['*'] };
  const cloudFront = [
    allow('cloudfront', `CreateDistribution CreateOriginAccessControl DeleteOriginAccessControl GetOriginAccessControl
      ListDistributions ListOriginAccessControls`, { for: purpose }),
    allow('cloudfront', 'GetDistribution ListTagsForResource TagResource UntagResource', { on, for: purpose }),
    allow('cloudfront', 'DeleteDistribution UpdateDistribution', { on, condition, for: purpose }),
  ];
  return [
    allow('s3', `CreateBucket DeleteBucket GetBucketPolicy GetBucketTagging ListBucket PutBucketPolicy
      PutBucketPublicAccessBlock PutBucketTagging PutEncryptionConfiguration`, { on: [bucket], for: purpose }),
    allow('s3', 'DeleteObject GetObject PutObject', { on: [`${bucket}/*`], for: purpose }),
    allow('iam', `CreateOpenIDConnectProvider DeleteOpenIDConnectProvider GetOpenIDConnectProvider
      TagOpenIDConnectProvider UntagOpenIDConnectProvider`,
      { on: [arn(setup, 'iam', `oidc-provider/${hosts}`)], for: purpose }),
    ...(partition === 'aws' ? cloudFront : []),
  ];
}

// prettier-ignore
function instanceEvents(setup: Setup): Grant[] {
  const [queue, rule] = [[arn(setup, 'sqs', '*-queue')], [arn(setup, 'events', 'rule/*-ec2-rule')]];
  const [events, tags] = ['instance events', 'tags on the event queue and rule'];
  return [
    allow('sqs', 'CreateQueue DeleteMessage DeleteQueue GetQueueAttributes GetQueueUrl ReceiveMessage SetQueueAttributes',
      { on: queue, for: events }),
    allow('sqs', 'ListQueueTags TagQueue UntagQueue', { on: queue, for: tags }),
    allow('events', 'DeleteRule DescribeRule ListTargetsByRule PutRule PutTargets RemoveTargets',
      { on: rule, for: events }),
    allow('events', 'ListTagsForResource TagResource UntagResource', { on: rule, for: tags }),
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

/** By the name of the managed policy that holds them. One policy could not: IAM allows 6,144 characters. */
export function controllerGrants(setup: Setup): Record<string, Grant[]> {
  const { gates } = setup;
  const when = (isOn: boolean, grants: (setup: Setup) => Grant[]): Grant[] => (isOn ? grants(setup) : []);
  return {
    controllers: [...network(), ...balancers(setup), ...machines(setup)],
    'controllers-eks': [
      ...when(gates.EKS, eks),
      ...when(gates.EKS && gates.EKSFargate, fargate),
      ...when(gates.EKS && gates.EKSEnableIAM, eksRoles),
    ],
    'controllers-features': [
      ...when(gates.MachinePool, pools),
      ...when(gates.BootstrapFormatIgnition, buckets),
      ...when(setup.hostedZones.length > 0, apiNames),
      ...when(setup.serviceAccountIssuers, issuers),
      ...when(gates.EventBridgeInstanceState, instanceEvents),
      allow('sts', 'AssumeRole', { on: setup.assumeRoles, for: 'role identities' }),
    ],
  };
}
