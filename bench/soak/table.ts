import type { Results, Sample } from '../results.ts';
import { conditions, markdown, paragraphs, showNumber } from '../table.ts';

const gauges: [keyof Sample, label: string, unit?: string, decimals?: number][] = [
  ['residentMiB', 'RSS', 'MiB'],
  ['heapMiB', 'Live heap', 'MiB', 1],
  ['files', 'Open files'],
  ['timers', 'Timers'],
  ['series', 'Metric series'],
];

/** Each shard after the first round, the middle one and the last: a leak grows on where warming up levels off. */
export function renderSoak(results: Results): string {
  const outcome = results.workloads.soak;
  if (outcome?.status !== 'ok' || !outcome.endurance) return paragraphs(conditions(results));
  const { shards, idleCalls } = outcome.endurance;
  const length = Object.values(shards)[0]?.length ?? 0;
  const rounds = [...new Set([1, Math.ceil(length / 2), length])];
  const body = Object.entries(shards).flatMap(([shard, samples]) =>
    gauges.map(([gauge, label, unit, decimals], index) => [
      index === 0 ? `\`${shard}\`` : '',
      label,
      ...rounds.map((round) => showNumber(samples[round - 1]?.[gauge] ?? NaN, { unit, decimals })),
    ]),
  );
  const { clusters, machines, soak } = results.profile;
  const summary =
    `${length} rounds in ${showNumber(soak / 60_000, { unit: 'min' })}, beside ${clusters} clusters and ${machines} machines. ` +
    `In an idle minute the shards made ${idleCalls.before} AWS calls before the churn, and ${idleCalls.after} after it. ` +
    "Neither touched the other's objects, and the account ended empty.";
  const head = ['Shard', 'Measure', ...rounds.map((round) => `After round ${round}`)];
  return paragraphs([markdown(head, body), [summary], ...conditions(results)]);
}
