- description: A release waits for approval.
  subject: ApplicationSet
  when: appset?.release?.outcome == "NeedsApproval"
  oncePer: appset?.release?.id
  send: [release-needs-approval]
