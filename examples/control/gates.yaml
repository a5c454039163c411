# A patch for the set: kubectl patch applicationset fleet --type merge --patch-file gates.yaml
metadata:
  annotations:
    notifications.argoproj.io/subscribe.on-release-rolled-back.slack: releases
    argosy.dev/rollout: |
      lanes: service
      steps:
        - {name: dev, selector: cluster=in-cluster, deadline: 8s, soak: 3s}
        - {name: prod, selector: cluster=prod}
