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
import { addIdentityController } from './identity/controller.ts';
import { addInstanceEventsController } from './instance-events/controller.ts';
import { addNodeadmConfigController } from './nodeadmconfig/controller.ts';
import type { ControllerOptions } from './options.ts';
import { createContext } from './framework/context.ts';

export function addControllers(manager: Manager, options: ControllerOptions): void {
  const context = createContext(manager, options);
  addIdentityController(context);
  if (options.gates.EKS) {
    addEKSConfigController(context);
    addNodeadmConfigController(context);
    addAWSManagedControlPlaneController(context);
    addAWSManagedClusterController(context);
    if (options.gates.MachinePool) addAWSManagedMachinePoolController(context);
    if (options.gates.EKSFargate) addAWSFargateProfileController(context);
  }
  if (options.gates.MachinePool) addAWSMachinePoolController(context);
  if (!options.disabledControllers.includes('unmanaged')) {
    addAWSClusterController(context);
    addAWSMachineController(context);
    addAWSMachineTemplateController(context);
    if (options.gates.EventBridgeInstanceState) addInstanceEventsController(context);
  }
}
