ocs.openshift.io/StorageCluster:
  - Healthy: {status: {conditions: [Available=True, Progressing=False]}}
  - Progressing: {status: {conditions: [Available=True, Progressing=True]}}
  - Degraded: {status: {conditions: [Degraded=True]}}
