import { setTimeout as delay } from 'node:timers/promises';
import type { Aws } from '../account/aws.ts';
import { isAwsError, unless } from '../account/errors.ts';
import type { Change } from '../engine/change.ts';
import { Problem } from '../engine/resource.ts';
import { groupBy } from '../lists.ts';
import { ownerIdTag } from '../ownership/binding.ts';
import type { Item, Listing, Located } from './item.ts';

interface RemovalOptions {
  /** When to stop waiting, as `Date.now()` counts. */
  deadline: number;
  onGone(resource: Located): void;
  onWait(message: string): void;
}

const [firstPollMs, slowestPollMs] = [250, 10_000];

/** Applies a change. Resolves to the reason if AWS refuses it for now, and throws if trying again will not help. */
async function attempt(aws: Aws, change: Change): Promise<string | undefined> {
  try {
    await unless(change.apply(aws, ''), 'not-found');
    return undefined;
  } catch (error) {
    const refusal = `cannot ${change.summary}: ${(error as Error).message}`;
    if (!isAwsError(error, 'busy', 'unavailable', 'throttled') && !(error instanceof Problem)) {
      throw new Error(refusal, { cause: error });
    }
    const holders = await change.holders?.(aws);
    return holders ? `cannot ${change.summary}: it is held by ${holders}` : refusal;
  }
}

async function advance(aws: Aws, item: Item): Promise<string[]> {
  const changes = item.isEnding ? [] : await item.removal(aws);
  const obstacles = await Promise.all(changes.map((change) => attempt(aws, change)));
  return changes.length > 0 ? obstacles.flatMap((each) => each ?? []) : [`waiting for AWS to finish with ${item.id}`];
}

/** Each round lists the kind afresh, and acts only on what still has the owner that it was chosen with. */
async function removeKind(view: Aws, listing: Listing, chosen: Located[], options: RemovalOptions): Promise<void> {
  let left = chosen;
  for (let pollMs = firstPollMs; ; pollMs = Math.min(2 * pollMs, slowestPollMs)) {
    const aws = view.uncached();
    const current = new Map((await listing.list(aws)).map((item) => [item.id, item]));
    left.filter(({ id }) => !current.has(id)).forEach((each) => options.onGone(each));
    left = left.filter(({ id }) => current.has(id));
    if (left.length === 0) return;
    const retagged = left.find(
      ({ id, tags }) => ![tags[ownerIdTag], undefined].includes(current.get(id)?.tags[ownerIdTag]),
    );
    if (retagged) throw new Error(`${retagged.id} has got another owner meanwhile`);
    const items = left.flatMap(({ id }) => current.get(id) ?? []);
    const obstacles = (await Promise.all(items.map((item) => advance(aws, item)))).flat();
    if (Date.now() > options.deadline)
      throw new Error(`timed out: ${obstacles[0] ?? `${items[0]?.id} is still there`}`);
    obstacles.forEach((each) => options.onWait(each));
    await delay(pollMs);
  }
}

/** Stops after the first stage that fails, so that what is left still shows whose it is. */
export async function removeAll(resources: Located[], stages: Listing[][], options: RemovalOptions): Promise<void> {
  await Promise.all(resources.flatMap(({ aws, unlinking = [] }) => unlinking.map((change) => attempt(aws, change))));
  for (const stage of stages) {
    const work = stage.flatMap((listing) => {
      const ofKind = resources.filter(({ kind }) => kind === listing.kind);
      return [...groupBy(ofKind, ({ aws }) => aws)].map(([aws, chosen]) => removeKind(aws, listing, chosen, options));
    });
    const failure = (await Promise.allSettled(work)).find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
  }
}
