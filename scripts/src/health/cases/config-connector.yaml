sql.cnrm.cloud.google.com/SQLInstance:
  - Healthy: {status: {conditions: [Ready=True/UpToDate]}}
  - Progressing: {status: {conditions: [Ready=False/Updating]}}
  - Suspended: {status: {conditions: [Ready=False/DependencyNotReady]}}
  - Degraded: {status: {conditions: [Ready=False/UpdateFailed]}}
core.cnrm.cloud.google.com/ConfigConnector:
  - Degraded: {status: {healthy: false, errors: [no identity]}}
