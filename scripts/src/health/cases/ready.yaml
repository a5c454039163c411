external-secrets.io/ExternalSecret:
  - Progressing: {}
  - Healthy: {status: {conditions: [Ready=True/SecretSynced]}}
  - Degraded: {status: {conditions: [Ready=False/SecretSyncedError]}}
promoter.argoproj.io/PullRequest:
  - Degraded: {status: {conditions: [Ready=False]}}
  - Progressing: {metadata: {generation: 2}, status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}
