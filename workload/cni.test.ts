import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { cniVariables, planEnv } from './cni.ts';

function settle({ env, originals }, wanted) {
  const first = planEnv(env, wanted, originals);
  const second = planEnv(first.env ?? env, wanted, first.originals);
  expect(second.env).toBeUndefined();
  return { env: first.env ?? env, originals: second.originals };
}

it('sets what each spec asks for, and ends where it began', async () => {
  const variables = (...values) =>
    fc.uniqueArray(
      fc.record({ name: fc.constantFrom('A', 'B', 'C', 'constructor'), value: fc.constantFrom(...values) }),
      { selector: ({ name }) => name },
    );
  await fc.assert(
    fc.property(variables('stock'), fc.array(variables('1', '2', ''), { maxLength: 4 }), (stock, specs) => {
      let state = { env: stock, originals: {} };
      for (const spec of specs) {
        state = settle(state, spec);
        expect(state.env).toEqual(expect.arrayContaining(spec));
      }
      expect(settle(state, [])).toEqual({ env: stock, originals: {} });
    }),
    { seed: 1 },
  );
});

it("lets the user's own variable win over an option", () => {
  const label = { name: 'ENI_CONFIG_LABEL_DEF', value: 'rack' };
  expect(cniVariables({ customNetworking: true, env: [label] })).toEqual([
    { name: 'AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG', value: 'true' },
    label,
  ]);
});
