core.spinkube.dev/SpinApp:
  - Healthy: {status: {conditions: [Available=True, Progressing=True/NewReplicaSetAvailable]}}
  - Progressing: {status: {conditions: [Available=True, Progressing=True/ReplicaSetUpdated]}}
  - Degraded: {status: {conditions: [Progressing=False/ProgressDeadlineExceeded]}}
