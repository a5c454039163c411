cert-manager.io/Certificate:
  - Progressing: {status: {conditions: [Ready=False/DoesNotExist, Issuing=True]}}
  - Degraded: {status: {conditions: [Ready=False, Issuing=False/Failed]}}
  - Healthy: {status: {conditions: [Ready=True]}}
