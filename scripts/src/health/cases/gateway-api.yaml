gateway.networking.k8s.io/Gateway:
  - Healthy: {status: {conditions: [Accepted=True, Programmed=True]}}
  - Progressing: {status: {conditions: [Accepted=Unknown/Pending, Programmed=Unknown/Pending]}}
  - Degraded: {status: {conditions: [Accepted=True], listeners: [{conditions: [ResolvedRefs=False]}]}}
gateway.networking.k8s.io/HTTPRoute:
  - Progressing: {status: {parents: []}}
  - Degraded: {status: {parents: [{conditions: [Accepted=True]}, {conditions: [Accepted=False]}]}}
  - Healthy: {metadata: {generation: 2}, status: {parents: [{conditions: [Accepted=True, {type: ResolvedRefs, status: "False", observedGeneration: 1}]}]}}
