// What RunInstances and a launch template's data have in common.
import { isTree, text, type Tree, type Value } from '../../tree.ts';
import { AwsError } from '../errors.ts';

const maxUserDataBytes = 16_384;

/** Lists whose name in a reply is not the request's. */
const replyNames: Record<string, string> = {
  BlockDeviceMapping: 'blockDeviceMappingSet',
  NetworkInterface: 'networkInterfaceSet',
  SecurityGroupId: 'securityGroupIdSet',
  TagSpecification: 'tagSpecificationSet',
  Tag: 'tagSet',
};

export function lowerFirst(name: string): string {
  return name.charAt(0).toLowerCase() + name.slice(1);
}

/** A request's structure as a reply spells it. */
export function inReplyCase(value: Value): Value {
  if (Array.isArray(value)) return value.map(inReplyCase);
  if (!isTree(value)) return value;
  const rename = (key: string): string => replyNames[key] ?? lowerFirst(key);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [rename(key), inReplyCase(each)]));
}

export function checkUserData(data: Tree, errorCode: string): void {
  if (Buffer.byteLength(text(data, 'UserData') ?? '', 'base64') > maxUserDataBytes) {
    throw new AwsError(errorCode, `User data is limited to ${maxUserDataBytes} bytes`);
  }
}
