operator.knative.dev/KnativeServing:
  - Healthy: {status: {conditions: [Ready=True]}}
  - Progressing: {status: {conditions: [Ready=False]}}
k8s.mariadb.com/MariaDB:
  - Degraded: {status: {conditions: [Ready=False/Failed]}}
