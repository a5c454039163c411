work.karmada.io/ResourceBinding:
  - Healthy: {spec: {clusters: [{name: a}]}, status: {aggregatedStatus: [{applied: true}]}}
  - Progressing: {spec: {clusters: [{name: a}, {name: b}]}, status: {aggregatedStatus: [{applied: true}]}}
  - Degraded: {status: {aggregatedStatus: [{applied: true, health: Unhealthy}]}}
