import { InvalidArgumentError, Option } from 'commander';
import { defaultFeatureGates } from '../../api/gates.ts';
import { messageOf } from '../../runtime/errors.ts';
import type { Address } from '../../runtime/http.ts';
import { opensslCipher } from '../../runtime/tls.ts';
import { parseGates, type Gates } from './gates.ts';
import * as value from './values.ts';

/** The parsed flags. Durations are in milliseconds, and an address is false when its server is off. */
export interface Flags {
  kubeconfig?: string;
  namespace?: string;
  watchFilter?: string;
  featureGates?: Gates;
  disableControllers?: string[];
  awsclusterConcurrency: number;
  awsmachineConcurrency: number;
  instanceStateConcurrency: number;
  syncPeriod: number;
  waitInfraPeriod: number;
  maxWaitManagedResources: number;
  awsConsistencyWindow: number;
  awsQuotaPercent: number;
  bootTimeout: number;
  serviceEndpoints?: string;
  leaderElect?: boolean;
  leaderElectNamespace?: string;
  leaderElectLeaseDuration: number;
  leaderElectRenewDeadline: number;
  leaderElectRetryPeriod: number;
  webhookHost?: string;
  webhookPort: number;
  webhookCertDir: string;
  healthAddr: Address | false;
  diagnosticsAddress: Address | false;
  insecureDiagnostics?: boolean;
  profilerAddress?: Address | false;
  tlsMinVersion: 'TLSv1.2' | 'TLSv1.3';
  tlsCipherSuites?: string[];
  v: number;
  loggingFormat: 'text' | 'json';
}

type Parser<T> = (text: string, earlier?: T) => T;

export function flag<T>(syntax: string, help: string, parse: Parser<T>, byDefault?: string): Option {
  const option = new Option(syntax, help).argParser((text: string, earlier: T | undefined) => {
    try {
      return parse(text, earlier);
    } catch (error) {
      throw new InvalidArgumentError(`Cause: ${messageOf(error)}.`);
    }
  });
  // As in Go, a boolean flag is written alone or as --flag=false.
  if (option.optional) option.preset('true');
  return byDefault === undefined ? option : option.default(parse(byDefault), byDefault);
}

const text: Parser<string> = (given) => given;
const count = value.integer(1);
const period = value.positiveDuration;

/** A comma-separated list that may also be given by repeating the flag. */
function listOf(parse: (item: string) => string): Parser<string[]> {
  return (given, earlier = []) => [...earlier, ...value.list(given).map(parse)];
}

function controllerFlags(): Option[] {
  const gates = Object.entries(defaultFeatureGates).map(([name, on]) => `${name}=${on}`);
  return [
    flag('--kubeconfig <file>', 'the cluster to manage, when not running in it', text),
    flag('--namespace <name>', 'manage only objects in this namespace', value.namespace),
    flag(
      '--watch-filter <value>',
      'manage only objects with this cluster.x-k8s.io/watch-filter label',
      value.labelValue,
    ),
    flag('--feature-gates <gates>', `Name=true|false,... (defaults: ${gates.join(', ')})`, parseGates),
    flag(
      '--disable-controllers <sets>',
      'sets of controllers to leave out: unmanaged',
      listOf(value.oneOf('unmanaged')),
    ),
    flag('--awscluster-concurrency <n>', 'clusters to work on at once', count, '100'),
    flag('--awsmachine-concurrency <n>', 'machines to work on at once', count, '1000'),
    flag('--instance-state-concurrency <n>', 'machine pools to work on at once', count, '100'),
    flag('--sync-period <duration>', 'time between full checks of every object; at most 10m with EKS', period, '10m'),
    flag(
      '--wait-infra-period <duration>',
      'no effect: objects go on as soon as their infrastructure is ready',
      period,
      '1m',
    ),
    flag(
      '--max-wait-managed-resources <duration>',
      'how long a managed AWS resource may take to settle',
      period,
      '30m',
    ),
    flag('--aws-consistency-window <duration>', 'how long a new AWS resource may stay invisible', value.duration, '5m'),
    flag('--aws-quota-percent <n>', "how much of AWS's default request quotas to use", value.integer(1), '100'),
    flag('--boot-timeout <duration>', 'when to report an instance that has not become a node', value.duration, '8m'),
    flag('--service-endpoints <endpoints>', 'other AWS endpoints: region:service=url,...;region:...', text),
  ];
}

function electionFlags(): Option[] {
  return [
    flag('--leader-elect [boolean]', 'work only while holding the Lease', value.boolean),
    flag('--leader-elect-namespace <name>', "the Lease's namespace (default: the manager's own)", value.namespace),
    flag('--leader-elect-lease-duration <duration>', 'how long a standby waits for a silent leader', period, '15s'),
    flag('--leader-elect-renew-deadline <duration>', 'how long the leader goes on without a renewal', period, '10s'),
    flag('--leader-elect-retry-period <duration>', 'time between attempts to take or renew the Lease', period, '2s'),
  ];
}

function serverFlags(): Option[] {
  return [
    flag('--webhook-host <host>', 'the interface for webhooks (default: all)', text),
    flag('--webhook-port <port>', 'the port for webhooks; 0 for none', value.integer(-1, 65535), '9443'),
    flag('--webhook-cert-dir <folder>', 'holds tls.crt and tls.key', text, '/tmp/k8s-webhook-server/serving-certs/'),
    flag('--health-addr <address>', 'serves /healthz and /readyz; 0 for none', value.address, ':9440'),
    flag('--diagnostics-address <address>', 'serves /metrics; 0 for none', value.address, ':8443'),
    flag('--insecure-diagnostics [boolean]', 'serve /metrics over plain HTTP, to anyone', value.boolean),
    flag('--profiler-address <address>', "opens Node's inspector on a loopback address", value.loopbackAddress),
    flag('--tls-min-version <version>', 'VersionTLS12 or VersionTLS13', value.tlsVersion, 'VersionTLS12'),
    flag('--tls-cipher-suites <names>', 'the cipher suites to offer, by IANA name', listOf(opensslCipher)),
  ];
}

function logFlags(): Option[] {
  const verbosity: Parser<number> = (given) => value.integer(0)(given.replace(/^=/, ''));
  return [
    flag('-v, --v <level>', 'log verbosity: 2 adds debug lines, 5 trace lines', verbosity, '0'),
    flag('--logging-format <format>', 'text or json', value.oneOf('text', 'json'), 'text'),
  ];
}

/** klog's flags. A value is accepted if it asks for what happens anyway, and refused otherwise. */
function klogFlags(): Option[] {
  const only = (syntax: string, isMet: (given: string) => boolean): Option =>
    flag(syntax, '', (given) => {
      if (isMet(given)) return given;
      throw new Error('logs always go to standard error, unbuffered, at the one verbosity that --v sets');
    }).hideHelp();
  return [
    only('--logtostderr [boolean]', value.boolean),
    only('--alsologtostderr [boolean]', () => true),
    ...['stderrthreshold', 'logbuflevel', 'log-flush-frequency'].map((name) => only(`--${name} <value>`, () => true)),
    ...['vmodule', 'log_dir', 'log_link', 'log_backtrace_at'].map((name) =>
      only(`--${name} <value>`, (given) => !given),
    ),
    ...['text', 'json'].flatMap((format) => [
      only(`--log-${format}-split-stream [boolean]`, (given) => !value.boolean(given)),
      only(`--log-${format}-info-buffer-size <size>`, (given) => given === '0'),
    ]),
  ];
}

export function managerFlags(): Option[] {
  return [...controllerFlags(), ...electionFlags(), ...serverFlags(), ...logFlags(), ...klogFlags()];
}
