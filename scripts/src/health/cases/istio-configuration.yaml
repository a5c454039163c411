networking.istio.io/VirtualService:
  - None: {}
  - Degraded: {status: {validationMessages: [{level: ERROR, type: {code: IST0101}}]}}
  - Healthy: {status: {validationMessages: [{level: WARNING}], conditions: [Reconciled=True]}}
