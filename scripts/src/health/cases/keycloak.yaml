k8s.keycloak.org/Keycloak:
  - Healthy: {status: {conditions: [Ready=True, HasErrors=False]}}
  - Progressing: {status: {conditions: [Ready=False]}}
  - Degraded: {status: {conditions: [HasErrors=True]}}
