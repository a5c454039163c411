// Kinds whose Ready condition is also False on the way there.
//
// kinds: operator.knative.dev/{KnativeEventing,KnativeServing}

let ready = obj.condition("Ready");
if ready.status == "True" { healthy(ready) } else { progressing(ready) }
