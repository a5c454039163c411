flink.apache.org/FlinkDeployment:
  - Healthy: {status: {jobManagerDeploymentStatus: READY, jobStatus: {state: RUNNING}}}
  - Progressing: {status: {jobManagerDeploymentStatus: DEPLOYING}}
  - Degraded: {status: {jobManagerDeploymentStatus: ERROR}}
