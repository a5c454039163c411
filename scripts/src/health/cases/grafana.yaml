grafana.integreatly.org/Grafana:
  - Healthy: {status: {stage: complete, stageStatus: success}}
  - Degraded: {status: {stage: ingress, stageStatus: failed}}
grafana.integreatly.org/GrafanaDashboard:
  - Healthy: {status: {conditions: [DashboardSynchronized=True]}}
  - Degraded: {status: {conditions: [NoMatchingInstance=True]}}
