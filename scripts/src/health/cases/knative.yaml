serving.knative.dev/Service:
  - Healthy: {status: {conditions: [Ready=True]}}
  - Progressing: {status: {conditions: [Ready=Unknown]}}
  - Degraded: {status: {conditions: [Ready=False/RevisionFailed]}}
  - Progressing: {metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [Ready=True]}}
