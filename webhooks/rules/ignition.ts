import { isIP } from 'node:net';
import type { Ignition } from '../../api/instance.ts';
import type { Field } from '../admission/field.ts';
import { parseBlock } from './cidr.ts';
import { checkUrl, forbid } from './values.ts';

const defaultVersion = '2.3';
const authoritySchemes = ['http', 'https', 'tftp', 's3', 'arn', 'gs', 'data'];
const hostAndPort = /^(\*|\*?\.?[a-z0-9][a-z0-9.-]*(:\d+)?|\[[0-9a-f:.]+]:\d+)$/i;

export function setIgnitionDefaults(ignition: Ignition | undefined): void {
  if (!ignition) return;
  ignition.storageType ??= 'ClusterObjectStore';
  if (ignition.storageType !== 'UnencryptedUserData') ignition.version ??= defaultVersion;
}

export function checkIgnition(ignition: Field<Ignition>): void {
  if (!ignition.value) return;
  if (!ignition.context.gates.BootstrapFormatIgnition) {
    ignition.forbidden('needs the feature gate BootstrapFormatIgnition; start the manager with it, or remove this');
  }
  const [proxy, tls] = [ignition.get('proxy'), ignition.get('tls')];
  const version =
    ignition.value.version ?? (ignition.value.storageType === 'UnencryptedUserData' ? '' : defaultVersion);
  if (version === '2.3' || version === '3.0') {
    for (const field of [proxy, tls]) forbid(field, 'needs Ignition 3.1 or later; set ignition.version');
  }
  checkUrl(proxy.get('httpProxy'), ['http', 'https']);
  checkUrl(proxy.get('httpsProxy'), ['http', 'https']);
  proxy.get('noProxy').items().forEach(checkNoProxy);
  tls.get('certificateAuthorities').items().forEach(checkAuthority);
}

function checkNoProxy(entry: Field<string>): void {
  const text = entry.value ?? '';
  if (!hostAndPort.test(text) && !isIP(text) && !parseBlock(text)) {
    entry.malformed('must be a domain, an IP address, either with a port, a CIDR block, or *');
  }
}

function checkAuthority(source: Field<string>): void {
  checkUrl(source, authoritySchemes);
  if (source.value?.startsWith('data:') && !/^data:[^,]*,[A-Za-z0-9+/\r\n]*={0,2}\n?$/.test(source.value)) {
    source.concealed().malformed('must hold the certificate in base64, as in data:;base64,LS0t');
  }
}
