- description: The Application exists. Once.
  when: app.metadata.deletionTimestamp == ()
  oncePer: app.metadata.name
  send: [app-created]
