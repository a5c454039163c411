postgresql.cnpg.io/Cluster:
  - Healthy: {status: {phase: Cluster in healthy state}}
  - Progressing: {status: {phase: Creating a new replica}}
  - Degraded: {status: {phase: Failing over}}
  - Suspended: {status: {phase: Cluster in healthy state, conditions: [cnpg.io/hibernation=True]}}
  - Suspended: {metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}}
