projectcontour.io/HTTPProxy:
  - Healthy: {status: {conditions: [Valid=True]}}
  - Degraded: {status: {conditions: [Valid=False]}}
  - Healthy: {status: {conditions: [{type: Valid, status: "False", errors: [{reason: Orphaned}]}]}}
