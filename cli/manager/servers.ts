import { diagnosticsServer } from '../../runtime/diagnostics.ts';
import type { Manager } from '../../runtime/manager.ts';
import { probeServer } from '../../runtime/probes.ts';
import { CertificateFolder, type ServingCertificate, type TlsPolicy } from '../../runtime/tls.ts';
import { webhookServer, type JsonHandler } from '../../runtime/webhook-server.ts';
import type { Flags } from './flags.ts';

/** Adds the probes, the webhooks and the diagnostics, as far as the flags ask for them. */
export async function addServers(manager: Manager, flags: Flags, routes: Map<string, JsonHandler>): Promise<void> {
  const { log, metrics, client } = manager;
  const policy = { minVersion: flags.tlsMinVersion, ciphers: flags.tlsCipherSuites?.join(':') || undefined };
  const mounted = flags.webhookPort > 0 ? new CertificateFolder(flags.webhookCertDir, policy, log) : undefined;
  const address = { host: flags.webhookHost || undefined, port: flags.webhookPort };
  const webhooks = mounted && webhookServer({ address, certificate: mounted, routes, log, metrics });

  // Readiness must not wait for the caches. Filling them may need our own conversion webhook, and the Service sends
  // requests only to a ready pod.
  if (flags.healthAddr) manager.serve(probeServer(flags.healthAddr, log, () => webhooks?.listening ?? true));
  if (mounted) manager.serve(mounted);
  if (webhooks) manager.serve(webhooks);
  if (flags.diagnosticsAddress) {
    const certificate = flags.insecureDiagnostics ? undefined : (mounted ?? (await selfSigned(policy)));
    metrics.addProcessMetrics();
    manager.serve(diagnosticsServer({ address: flags.diagnosticsAddress, certificate, client, log, metrics }));
  }
}

async function selfSigned(policy: TlsPolicy): Promise<ServingCertificate> {
  const { selfSignedCertificate } = await import('../../runtime/self-signed.ts');
  return selfSignedCertificate(policy);
}
