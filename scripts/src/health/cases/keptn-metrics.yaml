metrics.keptn.sh/Analysis:
  - Healthy: {status: {state: Completed, pass: true}}
  - Degraded: {status: {state: Completed}}
metrics.keptn.sh/KeptnMetric:
  - Degraded: {status: {errMsg: refused}}
