// kinds: addons.cluster.x-k8s.io/ClusterResourceSet

obj.by_condition("ResourcesApplied")
