rabbitmq.com/RabbitmqCluster:
  - Healthy: {status: {conditions: [ClusterAvailable=True, AllReplicasReady=True]}}
  - Progressing: {status: {conditions: [ClusterAvailable=True, AllReplicasReady=False]}}
  - Degraded: {status: {conditions: [ReconcileSuccess=False]}}
