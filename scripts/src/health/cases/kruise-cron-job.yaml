apps.kruise.io/AdvancedCronJob:
  - Healthy: {status: {type: Job}}
  - Progressing: {status: {active: [{name: a}]}}
  - Suspended: {spec: {paused: true}}
