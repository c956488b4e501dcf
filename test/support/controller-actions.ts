import { defaultFeatureGates, type FeatureGates } from '../../api/gates.ts';
import { controllerGrants } from '../../cli/bootstrap/controller-policy.ts';
import { defaultBucketPrefix, defaultNameSuffix, type Setup } from '../../cli/bootstrap/grants.ts';

/** An account prepared for every feature. */
export const fullSetup: Setup = {
  partition: 'aws',
  region: '*',
  account: '*',
  gates: Object.fromEntries(Object.keys(defaultFeatureGates).map((gate) => [gate, true])) as FeatureGates,
  nameSuffix: defaultNameSuffix,
  bucketPrefix: defaultBucketPrefix,
  assumeRoles: ['arn:aws:iam::*:role/*'],
  passRoles: [],
  hostedZones: ['*'],
  serviceAccountIssuers: true,
};

export const allGrants = Object.values(controllerGrants(fullSetup)).flat();

/** What `capstan bootstrap` allows the manager. A new action goes into cli/bootstrap/controller-policy.ts. */
export const controllerActions = [...new Set(allGrants.flatMap(({ actions }) => actions))];
