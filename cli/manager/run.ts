import { addControllers } from '../../controllers/index.ts';
import { loadKubeconfig, ownNamespace } from '../../runtime/kubeconfig.ts';
import { createLogger, type Logger } from '../../runtime/log.ts';
import { Manager } from '../../runtime/manager.ts';
import { webhookRoutes } from '../../webhooks/index.ts';
import { version } from '../version.ts';
import type { Flags } from './flags.ts';
import { addServers } from './servers.ts';
import { controllerOptions, electionOptions } from './settings.ts';

/** Runs the manager until it is told to stop or cannot go on, and returns the exit code. */
export async function runManager(flags: Flags): Promise<number> {
  const log = createLogger({ verbosity: flags.v, format: flags.loggingFormat });
  const stop = stopSignal(log);
  try {
    const manager = await assemble(flags, log);
    await manager.run(stop);
    log.info('Stopped');
    return 0;
  } catch (err) {
    log.error({ err }, 'The manager cannot run');
    return 1;
  }
}

async function assemble(flags: Flags, log: Logger): Promise<Manager> {
  const options = controllerOptions(flags, ownNamespace() ?? 'capa-system');
  const election = electionOptions(flags, options.ownNamespace);
  log.info({ version, gates: options.gates }, 'Starting Capstan');
  const manager = new Manager({
    kubeconfig: loadKubeconfig(flags.kubeconfig),
    userAgent: `capstan/${version}`,
    namespace: options.namespace,
    election,
    log,
  });
  addControllers(manager, options);
  await addServers(manager, flags, webhookRoutes({ gates: options.gates }));
  if (flags.profilerAddress) {
    const inspector = await import('node:inspector');
    inspector.open(flags.profilerAddress.port, flags.profilerAddress.host);
  }
  return manager;
}

/** Aborts on the first SIGTERM or SIGINT. The second ends the process at once. */
function stopSignal(log: Logger): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGTERM', 'SIGINT']) {
    process.on(name, () => {
      if (stop.signal.aborted) process.exit(1);
      log.info({ signal: name }, 'Shutting down');
      stop.abort();
    });
  }
  return stop.signal;
}
