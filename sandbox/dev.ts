import { once } from 'node:events';
import { createWriteStream, mkdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { examplePath, startShowcase } from './examples.ts';
import { outsideKey } from './gateway/gateway.ts';

const log = join(import.meta.dirname, '../out/manager.log');
mkdirSync(dirname(log), { recursive: true });
const sandbox = await startShowcase({ output: createWriteStream(log) });

console.log(`
The sandbox is up. In another terminal:

  export PATH="${join(import.meta.dirname, '../.tools/bin')}:$PATH" KUBECONFIG=${sandbox.apiServer.kubeconfig}
  kubectl apply -f ${relative('.', examplePath('default'))}
  kubectl get awsclusters,awsmachines
  tail -f ${relative('.', log)}

For an AWS client:

  export AWS_ENDPOINT_URL=${sandbox.gateway.url} AWS_REGION=eu-west-1 AWS_ACCESS_KEY_ID=${outsideKey} AWS_SECRET_ACCESS_KEY=sandbox

Ctrl-C stops it and removes its data.`);

const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]).then(() => true);
if (!(await Promise.race([interrupted, sandbox.manager.exited.then(() => false)]))) {
  console.error(`The manager exited; its log is in ${log}`);
  process.exitCode = 1;
}
await sandbox.stop();
