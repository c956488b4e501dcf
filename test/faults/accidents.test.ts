import { describe } from 'vitest';
import { families, liveThrough, moments } from './support/accidents/plan.ts';
import { crowdLife, eksLife, kubeadmLife } from './support/lives.ts';
import { optionsLife } from './support/options-life.ts';
import { useFaultSandbox } from './support/suite.ts';

const { test } = useFaultSandbox();
const wanted = new RegExp(process.env.FAULT_ACCIDENT ?? '');

describe.concurrent.for([kubeadmLife, eksLife, crowdLife, optionsLife])('$name', (life) => {
  test.for(Object.keys(families))('survives %s at every stage', async (family, { sandbox, skip }) => {
    const all = families[family].flatMap((accident) => moments.map((moment) => [accident, moment] as const));
    const cases = all.filter(([accident, moment]) => wanted.test(`${moment} ${accident.name}`));
    skip(cases.length === 0, 'no accident of this run matches FAULT_ACCIDENT');
    await liveThrough(sandbox, life, cases);
  });
});
