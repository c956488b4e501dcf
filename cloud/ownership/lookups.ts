import type { Aws } from '../account/aws.ts';
import {
  describeAll,
  type Ec2Describe,
  literalFilterValue,
  maxFilterValues,
  type Page,
} from '../account/ec2-lookup.ts';
import { listLookup, type Lookup } from '../account/lookup.ts';
import { clusterTag, type TagList } from '../tags.ts';
import { ownerIdTag } from './binding.ts';
import { bindingIn, type OwnerIdentity } from './owner.ts';

/**
 * Finds resources by the owner's cluster tag, id or address, so that one is still found after a tag was removed. It
 * lists all that have an owner tag, so use it only for resource types of which a region has few.
 */
export function ownerLookup<Input extends object, Output extends Page, Item extends { Tags?: TagList }>(
  describe: Ec2Describe<Input, Output, Item>,
): (aws: Aws, owner: OwnerIdentity) => Promise<Item[]> {
  const byTerm = listLookup({
    maxKeys: maxFilterValues,
    list(aws, terms) {
      const Values = [ownerIdTag, ...new Set(terms.filter((term) => term.startsWith(clusterTag(''))))];
      return describeAll(aws, describe, [{ Name: 'tag-key', Values: Values.map(literalFilterValue) }]);
    },
    keysOf: ({ Tags = [] }) => [...Tags.map(({ Key }) => Key), bindingIn(Tags)?.id, bindingIn(Tags)?.address],
    idOf: (item) => describe.idOf(item),
  });
  const termsOf = (key: string): string[] => JSON.parse(key) as string[];
  const lookup: Lookup<Item[]> = {
    ...byTerm,
    async run(aws, keys) {
      const itemsOf = await byTerm.run(aws, keys.flatMap(termsOf));
      return (key) => [...new Set(termsOf(key).flatMap(itemsOf))];
    },
  };
  return (aws, { clusterName, id, address }) =>
    aws.read(lookup, JSON.stringify([clusterTag(clusterName), id, address]));
}
