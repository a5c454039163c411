cluster.x-k8s.io/MachineHealthCheck:
  - Healthy: {status: {expectedMachines: 2, currentHealthy: 2}}
  - Degraded: {status: {expectedMachines: 2}}
