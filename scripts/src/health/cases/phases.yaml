flagger.app/Canary:
  - Healthy: {status: {phase: Succeeded}}
  - Progressing: {status: {phase: Finalising}}
  - Degraded: {status: {phase: Failed}}
acid.zalan.do/postgresql:
  - Healthy: {status: {PostgresClusterStatus: Running}}
  - Degraded: {status: {PostgresClusterStatus: UpdateFailed}}
sparkoperator.k8s.io/SparkApplication:
  - Degraded: {status: {applicationState: {state: SUBMISSION_FAILED}}}
tower.ansible.com/AnsibleJob:
  - Progressing: {status: {ansibleJobResult: {status: running}}}
pxc.percona.com/PerconaXtraDBCluster:
  - Suspended: {status: {state: paused}}
platform.confluent.io/Connector:
  - Degraded: {status: {state: CREATED, failedTasksCount: 1}}
astra.netapp.io/Snapshot:
  - Progressing: {status: {state: Running}}
  - Healthy: {status: {state: Completed}}
operator.victoriametrics.com/VMCluster:
  - Healthy: {status: {updateStatus: operational}}
  - Progressing: {metadata: {generation: 2}, status: {updateStatus: operational, observedGeneration: 1}}
