import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually } from '../wait.ts';
import { Child } from './child.ts';

test('programs and scratch directories do not outlive a killed parent', async () => {
  // The server stands for any program; its port shows whether it runs, even where nobody reaps it.
  const server = `net.createServer().listen(0, '127.0.0.1', function () { console.log(this.address().port) })`;
  const script = `
    import { Child, scratchDirectory } from ${JSON.stringify(new URL('child.ts', import.meta.url))};
    const { path } = scratchDirectory();
    const { stdout } = new Child([process.execPath, '-e', ${JSON.stringify(server)}]).process;
    stdout.once('data', (port) => console.log(JSON.stringify({ path, port: Number(port) })));`;
  const parent = new Child([process.execPath, '--input-type=module', '-e', script], {
    env: { PATH: process.env.PATH },
  });
  const { path, port } = await eventually(() => JSON.parse(parent.log));
  expect(existsSync(path)).toBe(true);

  await parent.kill();

  await eventually(() => !existsSync(path));
  await eventually(() =>
    expect(fetch(`http://127.0.0.1:${port}`, { signal: AbortSignal.timeout(1000) })).rejects.toMatchObject({
      cause: { code: 'ECONNREFUSED' },
    }),
  );
});

test('a program that fails to start says why', async () => {
  const child = new Child(['sh', '-c', 'echo no such flag >&2']);
  await expect(child.waitUntil(async () => false)).rejects.toThrow('no such flag');
});
