// CAPA admits any bootstrap config, so only what cannot work on the node is refused.
import { isIP } from 'node:net';
import type { CloudConfigSpec } from '../../api/bootstrap.ts';
import type { EKSConfig, EKSConfigSpec, EKSConfigTemplate } from '../../api/eksconfig.ts';
import type { NodeadmConfig, NodeadmConfigTemplate } from '../../api/nodeadmconfig.ts';
import { templateSpec, type Field } from '../admission/field.ts';
import type { Rules } from '../admission/kind-rules.ts';
import { checkCidr } from '../rules/cidr.ts';
import { checkJson, matches, required, within } from '../rules/values.ts';

function checkCloudConfig(spec: Field<CloudConfigSpec>): void {
  for (const file of spec.get('files').items()) {
    required(file.get('path'), 'give the path of the file on the node');
    matches(file.get('permissions'), /^(0o?)?[0-7]{1,4}$/, 'an octal mode, such as 0644');
    if (!file.get('contentFrom').isSet) continue;
    const secret = file.get('contentFrom').get('secret');
    for (const key of ['name', 'key'] as const) required(secret.get(key), `give the ${key} of the Secret to read`);
    if (file.get('content').isSet) file.get('content').concealed().warn('is ignored, since contentFrom is set');
  }
  for (const user of spec.get('users').items()) required(user.get('name'), 'give the user a name');
}

function checkEksConfig(spec: Field<EKSConfigSpec>): void {
  checkCloudConfig(spec);
  checkCidr(spec.get('serviceIPV6Cidr'), 'IPv6');
  checkJson(spec.get('dockerConfigJson'));
  within(spec.get('apiRetryAttempts'), [0, Infinity]);
  const dns = spec.get('dnsClusterIP');
  if (dns.value && !dns.value.split(',').every((address) => isIP(address))) {
    dns.malformed('must be an IP address, such as 172.20.0.10');
  }
}

export const eksConfig: Rules<EKSConfig> = {
  check: (object) => checkEksConfig(object.get('spec')),
};

export const eksConfigTemplate: Rules<EKSConfigTemplate> = {
  check: (object) => checkEksConfig(templateSpec(object).patchable()),
};

export const nodeadmConfig: Rules<NodeadmConfig> = {
  check: (object) => checkCloudConfig(object.get('spec')),
};

export const nodeadmConfigTemplate: Rules<NodeadmConfigTemplate> = {
  check: (object) => checkCloudConfig(templateSpec(object).patchable()),
};
