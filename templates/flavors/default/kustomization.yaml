# A kubeadm cluster with a MachineDeployment.
resources:
  - ../../parts/cluster.yaml
  - ../../parts/machine-deployment.yaml
  - ../../parts/kubeadm-workers.yaml
  - ../../addons
