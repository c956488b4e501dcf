import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { renderChart } from './chart.ts';
import type { Comparison, Results, Terms } from './results.ts';
import { renderTable } from './table.ts';

export type Side = 'capstan' | 'peer';

const chartName = 'benchmark.svg';
const resultsSection = /(?<=^<!-- results -->\r?\n)[^]*?(?=^<!-- \/results -->)/m;

export function save(directory: string, side: Side, results: Results): void {
  writeFileSync(join(directory, `${side}.json`), `${JSON.stringify(results, undefined, 2)}\n`);
}

function read(directory: string, side: Side): Results | undefined {
  const file = join(directory, `${side}.json`);
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Results) : undefined;
}

/** Saved results that did the same work as a run on these terms. Any others are refused. */
export function comparable(directory: string, side: Side, terms: Terms): Results | undefined {
  const saved = read(directory, side);
  const essence = ({ profile, flags, machine }: Terms): unknown => [{ ...profile, timeout: 0 }, flags, machine];
  if (!saved || isDeepStrictEqual(essence(saved), essence(terms))) return saved;
  throw new Error(`${join(directory, side)}.json comes from different options or another machine`);
}

function load(directory: string): Comparison {
  const own = read(directory, 'capstan');
  if (!own) throw new Error(`${directory} holds no capstan.json`);
  return { own, peer: comparable(directory, 'peer', own) };
}

function withResults(page: string, table: string): string {
  if (!resultsSection.test(page)) throw new Error('The page has no <!-- results --> and <!-- /results --> lines');
  return page.replace(
    resultsSection,
    () => `\n![Time, AWS calls and memory by workload](${chartName})\n\n${table}\n\n`,
  );
}

/** Returns the table, and writes the chart beside the results or, with the table, to a page. */
export function report(directory: string, page?: string): string {
  const comparison = load(directory);
  const table = renderTable(comparison);
  if (page) writeFileSync(page, withResults(readFileSync(page, 'utf8'), table));
  writeFileSync(join(page ? dirname(page) : directory, chartName), renderChart(comparison));
  return table;
}
