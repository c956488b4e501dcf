import { basename, join, resolve } from 'node:path';
import project from '../../../package.json' with { type: 'json' };
import { loopback } from '../../../sandbox/processes/ports.ts';
import { root } from '../../support/programs.ts';

/** docs/e2e.md describes these variables. scripts/e2e.sh checks those that the chosen suite needs. */
const { CLUSTER_API_BIN = '', CLUSTER_API_REPOSITORY = '', CAPA_MANAGER, CAPA_RELEASE } = process.env;

export const clusterApiRepository = resolve(CLUSTER_API_REPOSITORY);
export const clusterctlPath = resolve(CLUSTER_API_BIN, 'clusterctl');
export const capstanVersion = `v${project.version}`;
export const capa =
  CAPA_MANAGER && CAPA_RELEASE
    ? { manager: resolve(CAPA_MANAGER), release: resolve(CAPA_RELEASE), version: basename(CAPA_RELEASE) }
    : undefined;

// Outside a pod, Cluster API's managers cannot tell where their Lease belongs.
const clusterApi = (name: string) => [resolve(CLUSTER_API_BIN, name), '--leader-elect=false'];

/** The command that stands for an image, given the container's arguments. */
export function commandOf(image: string, args: string[]): string[] {
  if (/\/capstan:/.test(image)) {
    return [process.execPath, join(root, 'dist/capstan.js'), ...args, `--webhook-host=${loopback}`];
  }
  const programs = {
    'cluster-api-aws-controller': capa && [capa.manager, '--leader-elect-namespace=capa-system'],
    'cluster-api-controller': clusterApi('core'),
    // A pool's token must not rotate while a test counts writes.
    'kubeadm-bootstrap-controller': [...clusterApi('bootstrap'), '--bootstrap-token-ttl=4h'],
    // There is no etcd to wait for.
    'kubeadm-control-plane-controller': [
      ...clusterApi('control-plane'),
      '--etcd-dial-timeout-duration=50ms',
      '--etcd-call-timeout-duration=50ms',
    ],
  };
  const [program, ...flags] = Object.entries(programs).find(([name]) => image.includes(name))?.[1] ?? [];
  if (!program) throw new Error(`No program stands for the image ${image}`);
  return [program, ...args, ...flags];
}
