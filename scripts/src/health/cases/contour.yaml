projectcontour.io/HTTPProxy:
  - Healthy: {status: {conditions: [Valid=True]}}
  - Degraded: {status: {conditions: [Valid=False]}}
