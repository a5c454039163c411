elasticsearch.k8s.elastic.co/Elasticsearch:
  - Healthy: {status: {phase: Ready, health: green}}
  - Progressing: {status: {phase: MigratingData, health: green}}
  - Progressing: {spec: {nodeSets: [{count: 2}, {count: 1}]}, status: {phase: Ready, health: green, availableNodes: 2}}
  - Degraded: {status: {phase: Ready, health: red}}
