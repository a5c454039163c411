// kinds: argoproj.io/EventBus
// advisory: argoproj.io/{EventSource,Sensor}

let failed = obj.conditions().find(|condition| condition.status == "False");
if failed != () { degraded(failed) } else { obj.by_condition("Deployed") }
