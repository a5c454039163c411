argoproj.io/ApplicationSet:
  - Healthy: {status: {conditions: [ErrorOccurred=False, ResourcesUpToDate=True]}}
  - Degraded: {status: {conditions: [ErrorOccurred=True]}}
  - Progressing: {status: {conditions: [ResourcesUpToDate=True, RolloutProgressing=True]}}
