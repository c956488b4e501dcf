import type { Filter } from '@aws-sdk/client-ec2';
import { describeAll, type Ec2Describe, type Page } from '../account/ec2-lookup.ts';
import type { Change } from '../engine/change.ts';
import { fromTagList, tagEc2, type TagList, toTagList } from '../tags.ts';
import type { Item, Listing } from './item.ts';

interface Ec2Kind<Input extends object, Output extends Page, Found> extends Omit<Listing, 'list'> {
  describe: Ec2Describe<Input, Output, Found>;
  /** Never on tags, since a resource may have lost them. */
  filters?: Filter[];
  deletion: (found: Found) => Change;
  details?: (found: Found) => Partial<Item>;
}

/** Lists a kind with the describe call that its lookups use. */
export function ec2Listing<
  Input extends object,
  Output extends Page,
  Found extends object & { Tags?: TagList; VpcId?: string; State?: string },
>({ describe, filters = [], deletion, details, ...listing }: Ec2Kind<Input, Output, Found>): Listing {
  function itemsOf(found: Found): Item[] {
    const [id = '', state = ''] = [describe.idOf(found), found.State];
    if (/^(deleted|released|terminated)/i.test(state)) return [];
    const item: Item = {
      id,
      tags: fromTagList(found.Tags),
      vpcId: found.VpcId,
      isEnding: /^deleting/i.test(state),
      setTags: (aws, tags) => tagEc2(aws, [id], toTagList(tags)),
      removal: () => [deletion(found)],
    };
    return [{ ...item, ...details?.(found) }];
  }
  return { ...listing, list: async (aws) => (await describeAll(aws, describe, filters)).flatMap(itemsOf) };
}
