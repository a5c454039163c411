cassandra.rook.io/Cluster:
  - Healthy: {status: {racks: {a: {members: 2, readyMembers: 2}}}}
  - Progressing: {status: {racks: {a: {members: 2}}}}
