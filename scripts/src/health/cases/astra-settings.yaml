astra.netapp.io/ExecHook:
  - Healthy: {spec: {enabled: true}}
  - Suspended: {spec: {enabled: false}}
