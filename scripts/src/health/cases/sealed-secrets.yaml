bitnami.com/SealedSecret:
  - Healthy: {status: {conditions: [Synced=True]}}
  - Degraded: {status: {conditions: [Synced=False]}}
