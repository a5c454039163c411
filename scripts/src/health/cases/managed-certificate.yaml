networking.gke.io/ManagedCertificate:
  - Healthy: {status: {certificateStatus: Active}}
  - Progressing: {status: {certificateStatus: Provisioning}}
  - Degraded: {status: {certificateStatus: Provisioning, domainStatus: [{domain: example.com, status: FailedNotVisible}]}}
