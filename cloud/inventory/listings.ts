import { declared } from '../declarations/declaration.ts';
import { parameters, secrets } from './bootstrap-data.ts';
import { hosts, launchTemplates } from './ec2.ts';
import { eksClusters, eksFargateProfiles, eksNodegroups } from './eks.ts';
import { roles } from './iam.ts';
import { scalingGroups } from './scaling.ts';

for (const listing of [
  parameters,
  secrets,
  hosts,
  launchTemplates,
  eksClusters,
  eksFargateProfiles,
  eksNodegroups,
  roles,
  scalingGroups,
])
  declared.listings.add(listing);
