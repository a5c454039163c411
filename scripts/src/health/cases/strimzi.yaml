kafka.strimzi.io/Kafka:
  - Healthy: {status: {conditions: [Warning=True, Ready=True]}}
  - Progressing: {status: {conditions: [NotReady=True/Creating]}}
  - Degraded: {status: {conditions: [NotReady=True/TimeoutException]}}
  - Suspended: {status: {conditions: [ReconciliationPaused=True]}}
