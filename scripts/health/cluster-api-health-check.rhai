// kinds: cluster.x-k8s.io/MachineHealthCheck

let expected = obj.status.expectedMachines ?? 0;
let current = obj.status.currentHealthy ?? 0;
let summary = `${current} of ${expected} machines are healthy`;
if current < expected { degraded(summary) } else { healthy(summary) }
