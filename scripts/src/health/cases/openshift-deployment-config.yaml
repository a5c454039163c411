apps.openshift.io/DeploymentConfig:
  - Healthy: {status: {conditions: [Progressing=True/NewReplicationControllerAvailable]}}
  - Progressing: {status: {conditions: [Progressing=True/ReplicationControllerUpdated]}}
  - Degraded: {status: {conditions: [Progressing=False/ProgressDeadlineExceeded]}}
