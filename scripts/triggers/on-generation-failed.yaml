- description: The ApplicationSet cannot generate or write its Applications.
  subject: ApplicationSet
  when: has_condition(appset, "ErrorOccurred")
  send: [appset-generation-failed]
