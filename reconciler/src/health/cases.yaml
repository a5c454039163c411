# An apiVersion and a kind, then rows of the expected status and the object's other fields.
apps/v1 Deployment:
  - Healthy: {spec: {replicas: 2}, status: {replicas: 2, updatedReplicas: 2, availableReplicas: 2}}
  - Healthy: {spec: {replicas: 0}}
  - Progressing: {spec: {replicas: 2}, status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}}
  - Progressing: {spec: {replicas: 2}, status: {replicas: 3, updatedReplicas: 2, availableReplicas: 3}}
  - Progressing: {spec: {replicas: 2}, status: {replicas: 2, updatedReplicas: 2, availableReplicas: 1}}
  - Degraded: {status: &late {observedGeneration: 1, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}}
  - Progressing: {metadata: {generation: 2}, status: *late}
  - Suspended: {spec: {paused: true}}
apps/v1 StatefulSet:
  - Progressing: {}
  - Progressing: {spec: {replicas: 2}, status: {observedGeneration: 1, readyReplicas: 1}}
  - Progressing: {spec: {replicas: 2}, status: &half {observedGeneration: 1, readyReplicas: 2, updatedReplicas: 1, currentRevision: a, updateRevision: b}}
  - Progressing: {spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 0}}}, status: *half}
  - Healthy: {spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}}, status: *half}
  - Healthy: {spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: *half}
apps/v1 DaemonSet:
  - Healthy: {status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}}
  - Progressing: {status: {desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}}
  - Progressing: {status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1}}
  - Healthy: {spec: {updateStrategy: {type: OnDelete}}, status: {desiredNumberScheduled: 2}}
apps/v1 ReplicaSet:
  - Healthy: {spec: {replicas: 1}, status: {availableReplicas: 1}}
  - Progressing: {spec: {replicas: 1}}
  - Degraded: {status: {conditions: [{type: ReplicaFailure, status: "True"}]}}
v1 Pod:
  - Healthy: {spec: &service {restartPolicy: Always}, status: &ready {phase: Running, conditions: [{type: Ready, status: "True"}]}}
  - Progressing: {spec: &task {restartPolicy: Never}, status: *ready}
  - Degraded: {spec: *service, status: &pulling {phase: Pending, containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}}
  - Progressing: {spec: *task, status: *pulling}
  - Degraded: {spec: *service, status: {phase: Running, containerStatuses: [{lastState: {terminated: {}}}]}}
  - Healthy: {status: {phase: Succeeded}}
  - Degraded: {status: {phase: Failed}}
  - Progressing: {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {phase: Succeeded}}
  - Healthy: {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [argocd.argoproj.io/hook-finalizer]}, status: {phase: Succeeded}}
batch/v1 Job:
  - Progressing: {status: {conditions: [{type: Suspended, status: "False"}]}}
  - Suspended: {status: {conditions: [{type: Suspended, status: "True"}]}}
  - Healthy: {status: {conditions: [{type: Complete, status: "True"}]}}
  - Degraded: {status: {conditions: [{type: Failed, status: "True"}]}}
batch/v1 CronJob:
  - Healthy: {status: {}}
  - Degraded: {status: &missed {lastScheduleTime: "2026-01-02T00:00:00Z", lastSuccessfulTime: "2026-01-01T00:00:00Z"}}
  - Healthy: {status: {<<: *missed, active: [{}]}}
  - Healthy: {spec: {suspend: true}, status: *missed}
v1 Service:
  - Healthy: {spec: {type: ClusterIP}}
  - Progressing: {spec: {type: LoadBalancer}}
networking.k8s.io/v1 Ingress:
  - Progressing: {}
  - Healthy: {status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
v1 PersistentVolumeClaim:
  - Healthy: {status: {phase: Bound}}
  - Progressing: {status: {phase: Pending}}
  - Degraded: {status: {phase: Lost}}
autoscaling/v2 HorizontalPodAutoscaler:
  - Progressing: {}
  - Healthy: {status: {conditions: [{type: AbleToScale, status: "True"}, {type: ScalingActive, reason: FailedGetResourceMetric}]}}
  - Degraded: {metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[{"type":"AbleToScale","reason":"FailedGetScale"}]'}}}
policy/v1 PodDisruptionBudget:
  - Progressing: {}
  - Healthy: {status: {conditions: [{type: DisruptionAllowed, status: "False", reason: InsufficientPods}]}}
  - Degraded: {status: {conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed}]}}
apiregistration.k8s.io/v1 APIService:
  - Healthy: {status: {conditions: [{type: Available, status: "True"}]}}
  - Progressing: {status: {conditions: [{type: Available, status: "False"}]}}
apiextensions.k8s.io/v1 CustomResourceDefinition:
  - Healthy: {status: {conditions: [{type: Established, status: "True"}]}}
  - Progressing: {status: {conditions: [{type: Established, status: "False", reason: Installing}]}}
  - Degraded: {status: {conditions: [{type: NamesAccepted, status: "False"}]}}
v1 ConfigMap:
  - None: {}
example.com/v1 Deployment:
  - None: {status: {observedGeneration: 1}}
  - Healthy: {status: {conditions: [{type: Ready, status: "True"}]}}
  - Progressing: {status: {conditions: [{type: Ready, status: "False"}]}}
  - Progressing: {status: {conditions: [{type: Ready, status: "True"}, {type: Reconciling, status: "True"}]}}
  - Progressing: {metadata: {generation: 2}, status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}}
  - Degraded: {status: {conditions: [{type: Ready, status: "False"}, {type: Stalled, status: "True"}]}}
