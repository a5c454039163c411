# What each built-in action does to an object named shop/web. NOW stands for the time.
- kind: apps/DaemonSet
  action: restart
  object: {spec: {template: {}}}
  gives: {patch: {spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: NOW}}}}}}
- {kind: apps/StatefulSet, action: scale, params: {replicas: "0"}, gives: {patch: {spec: {replicas: 0}}}}
- kind: apps/Deployment
  action: scale
  params: {replicas: "-1"}
  gives: {error: "the action's script failed: replicas must be a whole number, 0 or more"}
- {kind: apps/Deployment, action: pause, gives: {patch: {spec: {paused: true}}}}
- {kind: apps/Deployment, action: resume, object: {spec: {paused: true}}, gives: {patch: {spec: {paused: null}}}}
- {kind: batch/CronJob, action: suspend, gives: {patch: {spec: {suspend: true}}}}
- {kind: batch/Job, action: resume, object: {spec: {suspend: true}}, gives: {patch: {spec: {suspend: false}}}}
- {kind: batch/Job, action: terminate, gives: {patch: {spec: {activeDeadlineSeconds: 0}}}}
- kind: batch/CronJob
  action: create-job
  object: {spec: {jobTemplate: {metadata: {labels: {a: b}}, spec: {backoffLimit: 1}}}}
  gives:
    create:
      apiVersion: batch/v1
      kind: Job
      metadata:
        generateName: web-
        namespace: shop
        labels: {a: b}
        annotations: {cronjob.kubernetes.io/instantiate: manual}
        ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: web, uid: u1, controller: true}]
      spec: {backoffLimit: 1}
- kind: argoproj.io/Rollout
  action: promote-full
  object: &canary
    spec: {strategy: {canary: {steps: [{pause: {}}, {setWeight: 50}]}}}
    status: {currentPodHash: new, stableRS: old, currentStepIndex: 0, pauseConditions: [{reason: CanaryPauseStep}]}
  gives: {patch: {status: {promoteFull: true}}}
- {kind: argoproj.io/Rollout, action: abort, object: *canary, gives: {patch: {status: {abort: true}}}}
- {kind: argoproj.io/Rollout, action: resume, object: *canary, gives: {patch: {status: {pauseConditions: null}}}}
- kind: argoproj.io/Rollout
  action: skip-current-step
  object: *canary
  gives: {patch: {status: {currentStepIndex: 1, pauseConditions: null}}}
- kind: argoproj.io/Rollout
  action: retry
  object: {status: {currentPodHash: new, stableRS: old, abort: true}}
  gives: {patch: {status: {abort: null}}}
- {kind: argoproj.io/Rollout, action: restart, gives: {patch: {spec: {restartAt: NOW}}}}
- {kind: argoproj.io/Rollout, action: pause, gives: {patch: {spec: {paused: true}}}}
- {kind: argoproj.io/AnalysisRun, action: terminate, gives: {patch: {spec: {terminate: true}}}}
- kind: argoproj.io/WorkflowTemplate
  action: create-workflow
  gives:
    create:
      apiVersion: argoproj.io/v1
      kind: Workflow
      metadata:
        generateName: web-
        namespace: shop
        labels: {workflows.argoproj.io/workflow-template: web}
        ownerReferences: [{apiVersion: argoproj.io/v1, kind: WorkflowTemplate, name: web, uid: u1}]
      spec: {workflowTemplateRef: {name: web}}
- kind: argoproj.io/CronWorkflow
  action: create-workflow
  object: {spec: {workflowSpec: {entrypoint: main}, workflowMetadata: {labels: {a: b}}}}
  gives:
    create:
      apiVersion: argoproj.io/v1
      kind: Workflow
      metadata:
        generateName: web-
        namespace: shop
        labels: {a: b, workflows.argoproj.io/cron-workflow: web}
        annotations: {workflows.argoproj.io/scheduled-time: NOW}
        ownerReferences: [{apiVersion: argoproj.io/v1, kind: CronWorkflow, name: web, uid: u1}]
      spec: {entrypoint: main}
- {kind: external-secrets.io/ExternalSecret, action: refresh, gives: {patch: {metadata: {annotations: {force-sync: NOW}}}}}
- kind: helm.toolkit.fluxcd.io/HelmRelease
  action: reconcile
  gives: {patch: {metadata: {annotations: {reconcile.fluxcd.io/requestedAt: NOW}}}}
- {kind: source.toolkit.fluxcd.io/Bucket, action: suspend, gives: {patch: {spec: {suspend: true}}}}
- kind: keda.sh/ScaledObject
  action: paused-replicas
  params: {replicas: "2"}
  gives: {patch: {metadata: {annotations: {autoscaling.keda.sh/paused-replicas: "2"}}}}
- kind: keda.sh/ScaledJob
  action: resume
  object: {metadata: {annotations: {autoscaling.keda.sh/paused: "true"}}}
  gives: {patch: {metadata: {annotations: {autoscaling.keda.sh/paused: null}}}}
- kind: postgresql.cnpg.io/Cluster
  action: suspend
  gives: {patch: {metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}}}
