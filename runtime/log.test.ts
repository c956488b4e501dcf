import { expect, test } from 'vitest';
import { createLogger, setVerbosity } from './log.ts';

function capture(format) {
  const lines = [];
  return { lines, log: createLogger({ verbosity: 0, format, write: (line) => lines.push(line) }) };
}

test("an error's other fields stay out of the log", () => {
  const { lines, log } = capture('json');
  log.error({ err: Object.assign(new Error('denied'), { request: { token: 'hunter2' } }) }, 'Failed');
  expect(JSON.parse(lines[0])).toEqual({ time: expect.any(String), level: 'error', msg: 'Failed', err: 'denied' });
});

test('a text entry is one line, whatever it quotes', () => {
  const { lines, log } = capture('text');
  log.child({ name: 'a\nb' }).warn({ count: 2 }, 'x\ny');
  expect(lines).toEqual([expect.stringMatching(/^\S+Z WARN {2}"x\\ny" name="a\\nb" count=2\n$/)]);
});

test('a change of verbosity reaches existing children', () => {
  const { lines, log } = capture('json');
  const child = log.child({ controller: 'a' });
  for (const verbosity of [0, 2, 1]) {
    setVerbosity(log, verbosity);
    child.debug(`at ${verbosity}`);
  }
  expect(lines.map((line) => JSON.parse(line).msg)).toEqual(['at 2']);
});
