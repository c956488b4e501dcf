# A kubeadm cluster whose workers are an Auto Scaling group.
resources: [../../parts/cluster.yaml, pool.yaml, ../../addons]
