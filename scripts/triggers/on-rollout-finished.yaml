- description: Every Application of a RollingSync has become healthy.
  subject: ApplicationSet
  after: appset.status.applicationStatus.some(|app| app.status != "Healthy")
  when: appset.status.applicationStatus.len() > 0 && appset.status.applicationStatus.all(|app| app.status == "Healthy")
  send: [appset-rollout-finished]
