argoproj.io/Rollout:
  - Healthy: {status: {observedGeneration: "1", phase: Healthy}}
  - Suspended: {status: {observedGeneration: "1", phase: Paused}}
  - Degraded: {status: {observedGeneration: "1", phase: Degraded}}
  - Progressing: {metadata: {generation: 2}, status: {observedGeneration: "1", phase: Healthy}}
  - Progressing: {metadata: {annotations: {rollout.argoproj.io/workload-generation: "2"}}, status: {observedGeneration: "1", phase: Healthy}}
  - Degraded: {status: {observedGeneration: ab, conditions: [Progressing=False/RolloutAborted]}}
  - Healthy: {status: {observedGeneration: ab, currentPodHash: a, stableRS: a, replicas: 1, updatedReplicas: 1, availableReplicas: 1}}
  - Progressing: {status: {observedGeneration: ab, currentPodHash: b, stableRS: a, replicas: 1, updatedReplicas: 1, availableReplicas: 1}}
