# The default cluster, made from the ClusterClass in clusterclass-capstan.yaml.
resources: [cluster.yaml, ../../addons]
