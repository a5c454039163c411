coralogix.com/Alert:
  - Healthy: {status: {conditions: [RemoteSynced=True]}}
  - Degraded: {status: {conditions: [RemoteSynced=False]}}
k8s.mariadb.com/SqlJob:
  - Degraded: {status: {conditions: [Complete=True/JobFailed]}}
  - Progressing: {status: {conditions: [Complete=False/JobRunning]}}
karpenter.sh/NodeClaim:
  - Suspended: {status: {conditions: [Ready=True, Disrupting=True]}}
