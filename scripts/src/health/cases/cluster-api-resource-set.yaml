addons.cluster.x-k8s.io/ClusterResourceSet:
  - Healthy: {status: {conditions: [ResourcesApplied=True]}}
  - Degraded: {status: {conditions: [ResourcesApplied=False]}}
