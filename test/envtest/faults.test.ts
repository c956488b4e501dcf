import { families, runWithAccidents, moments } from '../faults/support/accidents/plan.ts';
import { kubeadmScenario } from '../faults/support/scenarios.ts';
import { modes, injectAll, useFaultSandbox, writesOf } from '../faults/support/suite.ts';
import { pick } from '../faults/support/writes.ts';

const { test } = useFaultSandbox();

test(
  'a scenario survives a seeded sample of failed writes, lost replies and kills',
  { timeout: 900_000 },
  async ({ sandbox }) => {
    const names = await writesOf(sandbox, kubeadmScenario);
    const sample = names.toSorted((a, b) => pick(1e9, 'sample', a) - pick(1e9, 'sample', b)).slice(0, 9);
    await injectAll(
      sandbox,
      kubeadmScenario,
      sample.map((name, index) => [name, modes[index % modes.length]]),
    );
  },
);

test('a scenario survives a seeded accident at each stage', { timeout: 600_000 }, ({ sandbox }) => {
  const accidents = [families.losses, families.restores, families['updates and copies'], families.restores];
  return runWithAccidents(
    sandbox,
    kubeadmScenario,
    moments.map((moment, index) => [accidents[index][pick(accidents[index].length, 'sample', moment)], moment]),
  );
});
