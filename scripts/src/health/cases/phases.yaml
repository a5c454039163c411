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
