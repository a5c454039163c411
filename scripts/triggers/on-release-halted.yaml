- description: A release has stopped where it is.
  subject: ApplicationSet
  when: appset?.release?.outcome == "Halted"
  oncePer: appset?.release?.id
  send: [release-halted]
