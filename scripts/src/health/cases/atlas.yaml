db.atlasgo.io/AtlasSchema:
  - Progressing: {status: {conditions: [Ready=False/Reconciling]}}
  - Degraded: {status: {conditions: [Ready=False/ApplyingSchema]}}
