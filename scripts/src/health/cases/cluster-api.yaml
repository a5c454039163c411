cluster.x-k8s.io/Cluster:
  - Healthy: {status: {phase: Provisioned, conditions: [Ready=True]}}
  - Progressing: {status: {phase: Provisioned, conditions: [Available=False]}}
  - Degraded: {status: {phase: Provisioned, conditions: [{type: Ready, status: "False", severity: Error}]}}
  - Suspended: {spec: {paused: true}}
cluster.x-k8s.io/Machine:
  - Progressing: {status: {phase: Provisioned}}
  - Healthy: {status: {phase: Running}}
  - Degraded: {status: {phase: Failed}}
cluster.x-k8s.io/MachineDeployment:
  - Progressing: {status: {phase: ScalingUp, conditions: [Ready=True]}}
