external-secrets.io/ClusterExternalSecret:
  - Progressing: {status: {conditions: []}}
  - Healthy: {status: {conditions: [PartiallyReady=True, Ready=True]}}
  - Degraded: {status: {conditions: [Ready=True, PartiallyReady=True]}}
  - Degraded: {status: {conditions: [Ready=False]}}
