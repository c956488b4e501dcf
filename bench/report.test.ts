import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { XMLValidator } from 'fast-xml-parser';
import { describe, expect, onTestFinished, test } from 'vitest';
import { renderChart } from './chart.ts';
import { compare } from './compare.ts';
import { full, quick } from './profiles.ts';
import { report, save } from './report.ts';
import { renderTable, showRatio } from './table.ts';

const machine = { cpu: 'a CPU', cores: 2, memoryGiB: 8, node: 'v24.0.0' };
const ok = (figures, activity) => ({ status: 'ok', figures, activity });
const timedOut = { status: 'timed out', reason: '3 of 20 AWSClusters ready after 60 s' };

function results(manager, workloads, profile = full) {
  return { manager, flags: [], started: '2027-01-02T00:00:00Z', machine, profile, workloads };
}

function both(workload, own, peer) {
  return { own: results('Capstan', { [workload]: own }), peer: peer && results('Peer', { [workload]: peer }) };
}

describe('targets', () => {
  test.each([
    ['clusters', ok({ seconds: 100 }), ok({ seconds: 600 }), 6, true],
    ['clusters', ok({ seconds: 100 }), ok({ seconds: 599 }), 5.99, false],
    ['clusters', timedOut, ok({ seconds: 600 }), undefined, false],
    ['clusters', ok({ seconds: 100 }), timedOut, undefined, undefined],
    ['clusters', ok({ seconds: 100 }), undefined, undefined, undefined],
    ['memory', ok({ rssMiB: 125 }), ok({ rssMiB: 100 }), 0.8, true],
    ['memory', ok({ rssMiB: 126 }), ok({ rssMiB: 100 }), 100 / 126, false],
    ['notice', ok({ seconds: 30 }), timedOut, undefined, true],
    ['notice', ok({ seconds: 31 }), undefined, undefined, false],
    ['restart', ok({ awsCalls: 0 }), ok({ awsCalls: 5 }), undefined, true],
  ])('%s: %o beside %o', (workload, own, peer, ratio, met) => {
    expect(compare(both(workload, own, peer))[0]).toMatchObject({ ratio, met });
  });

  test('a ratio is never shown as better than it is', () => {
    const ratios = fc.integer({ min: 1, max: 1_000_000 }).map((thousandths) => thousandths / 1000);
    const honest = (ratio) => parseFloat(showRatio(ratio)) <= ratio && parseFloat(showRatio(ratio)) > ratio - 0.1;
    return fc.assert(fc.property(ratios, honest), { seed: 1 });
  });
});

describe('the table', () => {
  test('has figures, ratios and verdicts', () => {
    const own = ok({ seconds: 62.04, awsCalls: 60 });
    expect(renderTable(both('one-cluster', own, ok({ seconds: 175, awsCalls: 1440 }))).split('\n')).toEqual([
      '| Workload           | Measure   | Capstan | Peer    | Ratio | Target    |',
      '| ------------------ | --------- | ------- | ------- | ----- | --------- |',
      '| 1 cluster to ready | time      | 62.0 s  | 175.0 s | 2.8x  | 2.5x: met |',
      '|                    | AWS calls | 60      | 1,440   | 24.0x |           |',
      '',
      'Measured on 2027-01-02 on 2 cores of a CPU with 8 GiB, Node.js v24.0.0.',
    ]);
  });

  test('gives the reason for a missing figure', () => {
    const table = renderTable(both('clusters', timedOut, ok({ seconds: 600 })));
    expect(table).toMatch(/\| time +\| timed out \| 600.0 s +\| +\| 6x: missed \|/);
    expect(table).toContain(`- Capstan, \`clusters\`: timed out (${timedOut.reason}).`);
  });

  test('warns of a busy machine, a slow sandbox and other options', () => {
    const clusters = ok({ seconds: 9 }, { cores: { others: 1.5 }, lateMs: { mean: 300 } });
    const table = renderTable({ own: results('Capstan', { clusters }, quick) });
    expect(table).toMatch(/departs from the default options[^]*other programs used 1.5 cores.*300 ms late/);
  });
});

test('the chart draws bars to scale, and names stay text', () => {
  const own = results('<a & b>', { 'one-cluster': ok({ seconds: 50 }) });
  const svg = renderChart({ own, peer: results('Peer', { 'one-cluster': ok({ seconds: 200 }) }) });
  expect(XMLValidator.validate(svg)).toBe(true);
  expect(svg).toContain('&lt;a &amp; b&gt;');
  expect(svg).toMatch(/width="95"[^]*width="380"/);
});

describe('a report', () => {
  function saved(peerProfile) {
    const directory = mkdtempSync(join(tmpdir(), 'capstan-bench-'));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    save(directory, 'capstan', results('Capstan', { memory: ok({ rssMiB: 100 }) }));
    save(directory, 'peer', results('$& peer', { memory: ok({ rssMiB: 120 }) }, peerProfile));
    return directory;
  }

  test("replaces only a page's results", () => {
    const directory = saved(full);
    const page = join(directory, 'page.md');
    writeFileSync(page, 'Before\n<!-- results -->\nstale\n<!-- /results -->\nAfter\n');
    const table = report(directory, page);
    const written = readFileSync(page, 'utf8');
    expect(written).toMatch(/^Before\n<!-- results -->\n\n!\[.*\]\(benchmark.svg\)\n[^]*<!-- \/results -->\nAfter\n$/);
    expect(written).toContain(table);
    expect(written).not.toContain('stale');
    expect(readFileSync(join(directory, 'benchmark.svg'), 'utf8')).toContain('120 MiB');
  });

  test('refuses runs with different options', () => {
    expect(() => report(saved(quick))).toThrow('different options');
  });
});
