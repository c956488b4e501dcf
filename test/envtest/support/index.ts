export { bootstrapData, holdBootstrapAnnotation } from '../../../sandbox/core/bootstrap.ts';
export { capaImage, imageId } from '../../../sandbox/gateway/models/images.ts';
export { untilFinished } from '../../../sandbox/gateway/settings.ts';
export { ref } from '../../../sandbox/kube/client.ts';
export { clusterObjects, machineObjects } from '../../../sandbox/objects.ts';
export { eventually } from '../../../sandbox/wait.ts';
export { condition } from './conditions.ts';
export { useAws, useSandbox } from './harness.ts';
export { Scenario } from './scenario.ts';
