s3.aws.upbound.io/Bucket:
  - Progressing: {status: {conditions: [Ready=False/Creating, Synced=True]}}
  - Healthy: {status: {conditions: [Ready=True/Available, Synced=True]}}
  - Degraded: {status: {conditions: [Ready=True, Synced=False/ReconcileError]}}
  - Suspended: {status: {conditions: [Synced=False/ReconcilePaused]}}
pkg.crossplane.io/Provider:
  - Healthy: {status: {conditions: [Installed=True, Healthy=True]}}
  - Degraded: {status: {conditions: [Installed=True, Healthy=False]}}
apiextensions.crossplane.io/Composition:
  - Healthy: {}
