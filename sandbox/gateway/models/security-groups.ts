import { text, texts, trees, type Tree } from '../../tree.ts';
import { idOf, notFound } from '../ec2/kinds.ts';
import { isSameRule, parseRules, permissionsOf, sourceOf, type Rule } from '../ec2/rules.ts';
import { AwsError } from '../errors.ts';
import type { Handler, Model } from '../model.ts';

const maxRules = 60;

/** Security group rules live here: moto's lose descriptions and cannot do without ports. */
export const securityGroups: Model = (region) => {
  const byGroup = new Map<string, Rule[]>();

  function rulesOf(group: Tree): Rule[] {
    const id = idOf('security-group', group);
    const stock = (sources: Tree, egress: boolean): Rule[] =>
      parseRules({ IpProtocol: '-1', ...sources }, id, egress, region.account);
    const rules = byGroup.get(id) ?? [
      ...stock({ CidrIp: '0.0.0.0/0' }, true),
      ...(group.groupName === 'default' ? stock({ Groups: [{ GroupId: id }] }, false) : []),
    ];
    byGroup.set(id, rules);
    return rules;
  }

  async function groupOf(id: string | undefined): Promise<Tree> {
    const group = await region.find('security-group', id);
    if (!group) throw notFound('security-group', id);
    return group;
  }

  /** Builds a handler from a change to the group's rules, which is made only if it does not throw. */
  function changing(change: (rules: Rule[], given: Rule[], params: Tree) => Rule[] | Promise<Rule[]>): Handler {
    return async ({ action, params }) => {
      const group = await groupOf(text(params, 'GroupId'));
      const id = idOf('security-group', group);
      const permissions = params.IpProtocol ? [params] : trees(params, 'IpPermissions');
      const given = permissions.flatMap((each) => parseRules(each, id, action.endsWith('Egress'), region.account));
      byGroup.set(id, await change(rulesOf(group), given, params));
      return { return: true, securityGroupRuleSet: action.startsWith('Authorize') ? given : undefined };
    };
  }

  function existing(rules: Rule[], wanted: Rule): Rule {
    const rule = rules.find((each) => isSameRule(each, wanted));
    if (!rule)
      throw new AwsError('InvalidPermission.NotFound', 'The specified rule does not exist in this security group.');
    return rule;
  }

  function byId(rules: Rule[], id: string | undefined): Rule {
    const rule = rules.find(({ securityGroupRuleId }) => securityGroupRuleId === id);
    if (!rule) throw notFound('security-group-rule', id);
    return rule;
  }

  const authorize = changing(async (before, given) => {
    const rules = [...before];
    if (given.length === 0) throw new AwsError('MissingParameter', 'The request must contain a rule with a source');
    for (const rule of given) {
      if (rule.referencedGroupInfo) await groupOf(rule.referencedGroupInfo.groupId);
      if (before.some((each) => isSameRule(each, rule))) {
        const name = `peer: ${sourceOf(rule)}, ${rule.ipProtocol.toUpperCase()}, from port: ${rule.fromPort}, to port: ${rule.toPort}`;
        throw new AwsError('InvalidPermission.Duplicate', `the specified rule "${name}, ALLOW" already exists`);
      }
      if (rules.some((each) => isSameRule(each, rule))) {
        throw new AwsError('InvalidParameterValue', 'The same permission must not appear multiple times');
      }
      rules.push(rule);
    }
    // The quota applies to each direction and address family; other sources count towards both families.
    const direction = rules.filter(({ isEgress }) => isEgress === given[0]?.isEgress);
    if (['cidrIpv4', 'cidrIpv6'].some((other) => direction.filter((rule) => !rule[other]).length > maxRules)) {
      throw new AwsError(
        'RulesPerSecurityGroupLimitExceeded',
        'The maximum number of rules per security group has been reached.',
      );
    }
    return rules;
  });

  const revoke = changing((rules, given, params) => {
    const named = texts(params, 'SecurityGroupRuleId').map((id) => byId(rules, id));
    const revoked = [...named, ...given.map((rule) => existing(rules, rule))];
    return rules.filter((rule) => !revoked.includes(rule));
  });

  const describe = changing((rules, given, params) => {
    const descriptions = new Map(given.map((rule) => [existing(rules, rule), rule.description]));
    for (const each of trees(params, 'SecurityGroupRuleDescription')) {
      descriptions.set(byId(rules, text(each, 'SecurityGroupRuleId')), text(each, 'Description'));
    }
    return rules.map((rule) => (descriptions.has(rule) ? { ...rule, description: descriptions.get(rule) } : rule));
  });

  const modify = changing((rules, _, params) => {
    const changes = trees(params, 'SecurityGroupRule').map((update): [Rule, Rule] => {
      const old = byId(rules, text(update, 'SecurityGroupRuleId'));
      const [wanted = {}] = trees(update, 'SecurityGroupRule');
      const source = { ...wanted, CidrIp: wanted.CidrIpv4, GroupId: wanted.ReferencedGroupId };
      const [rule = old] = parseRules({ ...wanted, IpRanges: [source] }, old.groupId, old.isEgress, region.account);
      return [old, { ...rule, securityGroupRuleId: old.securityGroupRuleId }];
    });
    return rules.map((rule) => new Map(changes).get(rule) ?? rule);
  });

  return {
    supplies: { 'security-group-rule': async () => (await region.list('security-group')).flatMap(rulesOf) },
    views: {
      'security-group': (group) => ({
        ...group,
        ipPermissions: permissionsOf(rulesOf(group).filter(({ isEgress }) => !isEgress)),
        ipPermissionsEgress: permissionsOf(rulesOf(group).filter(({ isEgress }) => isEgress)),
      }),
    },
    handlers: {
      'ec2:AuthorizeSecurityGroupIngress': authorize,
      'ec2:AuthorizeSecurityGroupEgress': authorize,
      'ec2:RevokeSecurityGroupIngress': revoke,
      'ec2:RevokeSecurityGroupEgress': revoke,
      'ec2:UpdateSecurityGroupRuleDescriptionsIngress': describe,
      'ec2:UpdateSecurityGroupRuleDescriptionsEgress': describe,
      'ec2:ModifySecurityGroupRules': modify,
      'ec2:CreateSecurityGroup': async ({ params }, next) => {
        const vpcId = text(params, 'VpcId');
        if (vpcId && !(await region.find('vpc', vpcId))) throw notFound('vpc', vpcId);
        if (!text(params, 'GroupName')?.startsWith('sg-')) return next();
        throw new AwsError('InvalidParameterValue', 'Group names may not be in the format sg-*.');
      },
    },
  };
};
