import { isEnabled, reconciledKinds } from '../api/resources.ts';
import type { Manager } from '../runtime/manager.ts';
import { addAWSClusterController } from './awscluster/controller.ts';
import { addAWSFargateProfileController } from './awsfargateprofile/controller.ts';
import { addAWSMachineController } from './awsmachine/controller.ts';
import { addAWSMachinePoolController } from './awsmachinepool/controller.ts';
import { addAWSMachineTemplateController } from './awsmachinetemplate/controller.ts';
import { addAWSManagedClusterController } from './awsmanagedcluster/controller.ts';
import { addAWSManagedControlPlaneController } from './awsmanagedcontrolplane/controller.ts';
import { addAWSManagedMachinePoolController } from './awsmanagedmachinepool/controller.ts';
import { addEKSConfigController } from './eksconfig/controller.ts';
import { type ControllerContext, createContext } from './framework/context.ts';
import { addIdentityController } from './identity/controller.ts';
import { addInstanceEventsController } from './instance-events/controller.ts';
import { addNodeadmConfigController } from './nodeadmconfig/controller.ts';
import type { ControllerOptions } from './options.ts';

type AddController = (context: ControllerContext) => void;

/** For the controllers that `--disable-controllers=unmanaged` turns off. */
function unmanaged(add: AddController): AddController {
  return (context) => {
    if (!context.options.disabledControllers.includes('unmanaged')) add(context);
  };
}

const controllers: Record<keyof typeof reconciledKinds, AddController> = {
  AWSCluster: unmanaged(addAWSClusterController),
  AWSMachine: unmanaged(addAWSMachineController),
  AWSMachineTemplate: unmanaged(addAWSMachineTemplateController),
  AWSMachinePool: addAWSMachinePoolController,
  AWSManagedControlPlane: addAWSManagedControlPlaneController,
  AWSManagedCluster: addAWSManagedClusterController,
  AWSManagedMachinePool: addAWSManagedMachinePoolController,
  AWSFargateProfile: addAWSFargateProfileController,
  EKSConfig: addEKSConfigController,
  NodeadmConfig: addNodeadmConfigController,
};

export function addControllers(manager: Manager, options: ControllerOptions): void {
  const context = createContext(manager, options);
  addIdentityController(context);
  for (const [name, add] of Object.entries(controllers)) {
    if (isEnabled(reconciledKinds[name as keyof typeof controllers], options.gates)) add(context);
  }
  if (options.gates.EventBridgeInstanceState) unmanaged(addInstanceEventsController)(context);
}
