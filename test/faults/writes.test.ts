import { describe } from 'vitest';
import { crowdLife, eksLife, kubeadmLife } from './support/lives.ts';
import { optionsLife } from './support/options-life.ts';
import { modes, strikeAll, useFaultSandbox, writesOf } from './support/suite.ts';

const { test } = useFaultSandbox();

describe.concurrent.for([kubeadmLife, eksLife, crowdLife, optionsLife])('$name', (life) => {
  test.for(modes)('survives "%s" at every write', async (mode, { sandbox, skip }) => {
    const names = await writesOf(sandbox, life);
    skip(names.length === 0 && process.env.FAULT_WRITE !== undefined, 'no write of this life matches FAULT_WRITE');
    await strikeAll(
      sandbox,
      life,
      names.map((name) => [name, mode]),
    );
  });
});
