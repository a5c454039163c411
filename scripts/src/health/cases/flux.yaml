kustomize.toolkit.fluxcd.io/Kustomization:
  - Healthy: {status: {conditions: [Ready=True]}}
  - Progressing: {status: {conditions: [Ready=True, Reconciling=True]}}
  - Degraded: {status: {conditions: [Ready=False/BuildFailed, Reconciling=True/ProgressingWithRetry]}}
  - Suspended: {spec: {suspend: true}}
  - Progressing: {metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [Ready=True]}}
source.toolkit.fluxcd.io/HelmRepository:
  - Healthy: {spec: {type: oci}}
