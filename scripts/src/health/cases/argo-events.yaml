argoproj.io/EventBus:
  - Healthy: {status: {conditions: [Configured=True, Deployed=True]}}
  - Degraded: {status: {conditions: [Configured=False]}}
