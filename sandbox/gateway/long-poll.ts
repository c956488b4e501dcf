import { setTimeout as sleep } from 'node:timers/promises';
import { type Tree, trees } from '../tree.ts';
import type { Region } from './region.ts';

/** SQS's ReceiveMessage. The waiting is done here, since moto would hold up every other call meanwhile. */
export async function longPoll(region: Region, params: Tree, isServing: () => boolean): Promise<Tree> {
  const deadline = Date.now() + Number(params.WaitTimeSeconds ?? 0) * 1000;
  for (;;) {
    const reply = await region.inTurn(() => region.call('sqs', 'ReceiveMessage', { ...params, WaitTimeSeconds: 0 }));
    if (trees(reply, 'Messages').length > 0 || Date.now() >= deadline) return reply;
    await sleep(250);
    if (!isServing()) return reply;
  }
}
