groups:
  - name: argosy-operator
    rules:
      - alert: ArgosyDown
        expr: absent(argosy_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Argosy replica is running, so nothing is synced or healed.
      - alert: ArgosyCannotWrite
        expr: argosy_lease_fresh == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot renew its Lease, and has stopped writing."
      - alert: ArgosyFallingBehind
        expr: min_over_time(argosy_reconcile_queue_depth[15m]) > 100
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has had a backlog for 15 minutes. Give it more CPU, or add a replica."
      - alert: ArgosyClusterUnreachable
        expr: max by (server) (argocd_cluster_connection_status) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.server }} is down, or rejects its credentials."
      - alert: ArgosyNotificationsStuck
        expr: sum(min_over_time(argosy_notifications_pending[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Notifications have been waiting for delivery for 30 minutes.
  - name: argosy-fleet
    rules:
      - alert: ArgosyApplicationDegraded
        expr: max by (name, project, dest_server) (argocd_app_info{health_status="Degraded"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} has been Degraded for 15 minutes."
      - alert: ArgosyApplicationNotSyncing
        expr: max by (name, project, dest_server) (argocd_app_info{autosync_enabled="true", sync_status!="Synced"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} syncs automatically, but has not been Synced for 30 minutes."
      - alert: ArgosyApplicationSetFailing
        expr: max by (name) (argocd_appset_info{resource_update_status=~".*Error.*"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} cannot bring its Applications up to date. Its conditions say why."
      - alert: ArgosyDeletionsHeld
        expr: max by (name) (argosy_appset_held_deletions) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} would delete {{ $value }} Applications, and waits for approval."
