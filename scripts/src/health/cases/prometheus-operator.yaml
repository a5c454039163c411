monitoring.coreos.com/Prometheus:
  - Healthy: {status: {conditions: [Available=True, Reconciled=True]}}
  - Progressing: {status: {conditions: [Available=Degraded/SomePodsNotReady]}}
  - Degraded: {status: {conditions: [Available=False/NoPodReady]}}
  - Degraded: {status: {conditions: [Available=True, Reconciled=False]}}
