external-secrets.io/ExternalSecret:
  - Progressing: {}
  - Healthy: {status: {conditions: [Ready=True/SecretSynced]}}
  - Degraded: {status: {conditions: [Ready=False/SecretSyncedError]}}
