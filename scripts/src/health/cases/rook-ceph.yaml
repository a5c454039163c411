ceph.rook.io/CephCluster:
  - Healthy: {status: {state: Created, ceph: {health: HEALTH_OK}}}
  - Degraded: {status: {state: Created, ceph: {health: HEALTH_WARN}}}
  - Progressing: {status: {state: Creating}}
