- description: A release has passed every step.
  subject: ApplicationSet
  when: appset?.release?.outcome == "Finished"
  oncePer: appset?.release?.id
  send: [release-finished]
