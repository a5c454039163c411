- description: The Application is being deleted, or is gone.
  when: app.metadata.deletionTimestamp != ()
  oncePer: app.metadata.name
  send: [app-deleted]
