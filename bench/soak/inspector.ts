import { once } from 'node:events';
import { WebSocket } from 'undici';
import { text, tree, type Tree } from '../../sandbox/tree.ts';

async function ask(socket: WebSocket, method: string, params: Tree = {}): Promise<Tree> {
  socket.send(JSON.stringify({ id: 1, method, params }));
  const [{ data }] = (await once(socket, 'message', { signal: AbortSignal.timeout(60_000) })) as [{ data: string }];
  const result = tree(JSON.parse(data) as Tree, 'result');
  if (!result || result.exceptionDetails) throw new Error(`the inspector's ${method} failed: ${data}`);
  return result;
}

/** Collects a Node.js process's garbage, and counts its timers. Its metrics leave out those that are unreferenced. */
export async function collectAndCountTimers(address: string): Promise<number> {
  const targets = (await (await fetch(`http://${address}/json/list`)).json()) as Tree[];
  const socket = new WebSocket(text(targets, 'webSocketDebuggerUrl') ?? '');
  try {
    await once(socket, 'open', { signal: AbortSignal.timeout(60_000) });
    const timer = await ask(socket, 'Runtime.evaluate', { expression: 'setTimeout(() => {}).constructor.prototype' });
    const found = await ask(socket, 'Runtime.queryObjects', { prototypeObjectId: text(timer, 'result.objectId') });
    const count = await ask(socket, 'Runtime.callFunctionOn', {
      objectId: text(found, 'objects.objectId'),
      functionDeclaration: 'function () { return this.filter((timer) => !timer._destroyed).length }',
    });
    await ask(socket, 'HeapProfiler.collectGarbage');
    return Number(text(count, 'result.value'));
  } finally {
    socket.close();
  }
}
