// kinds: db.atlasgo.io/{AtlasMigration,AtlasSchema}

let ready = obj.condition("Ready");
if ready.reason in ["Reconciling", "GettingDevDB"] { progressing(ready) } else { obj.by_condition("Ready") }
