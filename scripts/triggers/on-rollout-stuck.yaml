- description: A RollingSync has waited for one Application for more than 15 minutes.
  subject: ApplicationSet
  when: |
    appset.status.applicationStatus.some(|app|
        app.status in ["Pending", "Progressing"] && seconds_since(app.lastTransitionTime) > duration("15m"))
  send: [appset-rollout-stuck]
