policy.open-cluster-management.io/Policy:
  - Healthy: {status: {compliant: Compliant}}
  - Degraded: {status: {compliant: NonCompliant}}
  - Progressing: {status: {compliant: Pending, status: [{clustername: a}], placement: []}}
