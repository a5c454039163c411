- description: A release has failed or was aborted, and its members go back.
  subject: ApplicationSet
  when: appset?.release?.outcome == "RolledBack"
  oncePer: appset?.release?.id
  send: [release-rolled-back]
