import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { planAwsAuth } from './aws-auth.ts';

const user = (name, groups = ['admins']) => ({ userarn: `arn:aws:iam::1:user/${name}`, username: name, groups });
const nodeRole = 'arn:aws:iam::1:role/nodes';
const usersIn = (data) => parse(data.mapUsers ?? '', { version: '1.1' }) ?? [];

/** Plans and applies until nothing changes, as the engine would. */
function settle({ data, ours = [] }, mappings, rest = {}) {
  const wanted = { nodeRoleArns: [], mappings, mayHaveStaleCopies: false, ...rest };
  const first = planAwsAuth(data, { ...wanted, earlier: ours });
  const second = planAwsAuth({ ...data, ...first.data }, { ...wanted, earlier: first.ours });
  expect(second.data).toEqual({});
  return { data: { ...data, ...first.data }, ours: second.ours };
}

describe('aws-auth', () => {
  it("ends with others' entries and the last spec's, whatever text they hold", async () => {
    const text = fc.oneof(fc.string(), fc.constantFrom('no', '0o7', '1e3', 'a: b', '- x\n- y', '{{SessionName}}', '#'));
    const mapping = (prefix) =>
      fc.record(
        {
          userarn: fc.constantFrom('a', 'b', 'c').map((name) => prefix + name),
          username: text,
          groups: fc.array(text, { maxLength: 2 }),
        },
        { noNullPrototype: true },
      );
    const list = (prefix) => fc.uniqueArray(mapping(prefix), { selector: ({ userarn }) => userarn });
    await fc.assert(
      fc.property(list('theirs-'), fc.array(list('ours-'), { minLength: 1, maxLength: 4 }), (theirs, specs) => {
        const { data } = specs.reduce((state, spec) => settle(state, spec), {
          data: { mapUsers: stringify(theirs, { version: '1.1' }) },
        });
        const sorted = (entries) =>
          entries.map((entry) => JSON.stringify({ ...entry, groups: entry.groups.toSorted() })).sort();
        expect(usersIn(data).slice(0, theirs.length)).toEqual(theirs);
        expect(sorted(usersIn(data).slice(theirs.length))).toEqual(sorted(specs.at(-1)));
      }),
      { seed: 1 },
    );
  });

  it('reads a list as people save it', () => {
    const mapUsers = '\uFEFF# team\r\n- groups: [admins]\r\n  username: a\r\n  userarn: arn:aws:iam::1:user/a\r\n';
    expect(settle({ data: { mapUsers } }, [user('a')]).data).toEqual({ mapUsers });
    for (const empty of ['', '[]\n', '# nobody\n', 'null']) {
      expect(usersIn(settle({ data: { mapUsers: empty } }, [user('a')]).data)).toEqual([user('a')]);
    }
  });

  it('refuses to touch what is no list', () => {
    for (const mapRoles of ['rolearn: a', '- [']) {
      expect(() => settle({ data: { mapRoles } }, [user('a')])).toThrow(
        'mapRoles in the ConfigMap aws-auth is not a YAML list',
      );
    }
  });

  it.each([
    ['larger than 512 KiB', '- a\n'.repeat(2 ** 18)],
    ['holds too much', `- &a [${'a,'.repeat(999)}]\n- groups: [${'*a,'.repeat(999)}]`],
  ])('refuses a list with the cause: %s', (cause, mapRoles) => {
    expect(() => settle({ data: { mapRoles } }, [user('a')])).toThrow(cause);
  });

  it("takes CAPA's copies of an edited mapping along, but only when the mapping goes", () => {
    const capa = { data: { mapUsers: stringify([user('a', ['old']), user('a'), user('b')]) } };
    const takenOver = settle(capa, [user('a')], { mayHaveStaleCopies: true });
    expect(takenOver.data).toEqual(capa.data);
    expect(usersIn(settle(takenOver, [], { mayHaveStaleCopies: true }).data)).toEqual([user('b')]);
  });

  it("maps a node role once, accepts EKS's entry for it, and never removes it", () => {
    const mapped = settle({ data: {} }, [], { nodeRoleArns: [nodeRole] });
    expect(parse(mapped.data.mapRoles)).toMatchObject([
      { rolearn: nodeRole, groups: ['system:bootstrappers', 'system:nodes'] },
    ]);
    expect(settle(mapped, []).data).toEqual(mapped.data);
    const windows = {
      mapRoles: stringify([
        { rolearn: nodeRole, username: 'system:node:{{EC2PrivateDNSName}}', groups: ['eks:kube-proxy-windows'] },
      ]),
    };
    expect(settle({ data: windows }, [], { nodeRoleArns: [nodeRole] }).data).toEqual(windows);
  });
});
