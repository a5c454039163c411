kafka.banzaicloud.io/KafkaCluster:
  - Progressing: {status: {state: ClusterReconciling}}
  - Healthy: {status: {state: ClusterRunning, cruiseControlTopicStatus: CruiseControlTopicReady, brokersState: {}}}
