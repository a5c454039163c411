minio.min.io/Tenant:
  - Healthy: {status: {currentState: Initialized}}
  - Progressing: {status: {currentState: Provisioning MinIO Statefulset}}
  - Degraded: {status: {currentState: Tenant credentials are not set properly}}
