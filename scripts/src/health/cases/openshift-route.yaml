route.openshift.io/Route:
  - Healthy: {status: {ingress: [{conditions: [Admitted=True]}]}}
  - Degraded: {status: {ingress: [{conditions: [Admitted=True]}, {conditions: [Admitted=False]}]}}
  - Progressing: {status: {ingress: []}}
