import { join } from 'node:path';
import { Child } from './child.ts';
import { loopback, reservePort } from './ports.ts';

interface Etcd {
  url: string;
  child: Child;
}

export function controlPlaneBinary(name: string): string {
  const assets = process.env.KUBEBUILDER_ASSETS;
  return assets ? join(assets, name) : name;
}

export async function startEtcd(directory: string): Promise<Etcd> {
  const url = `http://${loopback}:${await reservePort()}`;
  const peer = `http://${loopback}:${await reservePort()}`;
  const child = new Child(
    [
      controlPlaneBinary('etcd'),
      `--data-dir=${join(directory, 'etcd')}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--unsafe-no-fsync',
    ],
    // Its heap is small and its work serial: fewer collections and threads save CPU.
    { env: { PATH: process.env.PATH, GOGC: '800', GOMAXPROCS: '1', ETCD_UNSUPPORTED_ARCH: process.arch } },
  );
  await child.waitUntil(async () => (await fetch(`${url}/health`)).ok);
  return { url, child };
}
