- description: The ApplicationSet waits for approval to delete Applications.
  subject: ApplicationSet
  when: has_condition(appset, "DeletionHeld")
  send: [appset-deletion-held]
