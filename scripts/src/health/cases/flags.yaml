capabilities.3scale.net/Backend:
  - Healthy: {status: {conditions: [Failed=False, Synced=True]}}
  - Degraded: {status: {conditions: [Invalid=True, Synced=False]}}
  - Progressing: {status: {conditions: [Synced=False]}}
capabilities.3scale.net/Tenant:
  - Degraded: {status: {conditions: [Ready=False]}}
openfaas.com/Function:
  - Suspended: {status: {conditions: [Ready=True, Healthy=False]}}
services.cloud.sap.com/ServiceBinding:
  - Healthy: {status: {conditions: [{type: Ready, status: true}]}}
  - Progressing: {metadata: {generation: 2}, status: {conditions: [{type: Succeeded, status: "True", observedGeneration: 1}]}}
