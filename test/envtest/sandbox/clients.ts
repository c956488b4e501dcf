import { EC2 } from '@aws-sdk/client-ec2';
import { capaImage, imageId } from '../support/index.ts';

/** The settings of a client whose calls count, as the manager's do. */
export function inside(aws, region, accessKeyId = 'TEST') {
  const credentials = { accessKeyId, secretAccessKey: 'test' };
  return { endpoint: aws.gateway.url, region, credentials, maxAttempts: 1 };
}

export const insideEc2 = (aws, region, accessKeyId) => new EC2(inside(aws, region, accessKeyId));

/** The error code of a call, or `ok`. */
export const outcome = (call) =>
  call.then(
    () => 'ok',
    (error) => error.Code ?? error.Error?.Code ?? error.name,
  );

export const tagged = (ResourceType, tags) => [
  { ResourceType, Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) },
];

/** A VPC with an internet gateway, a subnet in each of two zones, a group, and a launch request for them. */
export async function createNetwork({ ec2 }, region) {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc;
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId });
  const subnets = [];
  for (const [index, zone] of ['a', 'b'].entries()) {
    const { Subnet } = await ec2.createSubnet({
      VpcId,
      CidrBlock: `10.0.${index}.0/24`,
      AvailabilityZone: region + zone,
    });
    subnets.push(Subnet.SubnetId);
  }
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: 'group', Description: 'group' });
  const launch = {
    ...{ ImageId: imageId(capaImage('v1.33.0')), InstanceType: 't3.large', MinCount: 1, MaxCount: 1 },
    ...{ SubnetId: subnets[0], SecurityGroupIds: [GroupId], KeyName: 'default' },
  };
  return { VpcId, InternetGatewayId, SubnetId: subnets[0], subnets, GroupId, launch };
}
