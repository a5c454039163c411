apps.3scale.net/APIManager:
  - Progressing: {status: {conditions: [Available=False]}}
  - Degraded: {status: {conditions: [Available=False/MissingWatchedSecrets]}}
