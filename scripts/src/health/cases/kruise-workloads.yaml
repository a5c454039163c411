apps.kruise.io/CloneSet:
  - Healthy: {status: {observedGeneration: 1, replicas: 3, updatedAvailableReplicas: 3}}
  - Progressing: {status: {observedGeneration: 1, replicas: 3, updatedAvailableReplicas: 2}}
  - Degraded: {status: {observedGeneration: 1, replicas: 3, conditions: [FailedScale=True]}}
  - Suspended: {spec: {updateStrategy: {partition: 50%}}, status: {observedGeneration: 1, replicas: 4, updatedReplicas: 2}}
