// Istio writes the findings of its analyzers here, if that is switched on.
//
// advisory: networking.istio.io/* security.istio.io/* telemetry.istio.io/*

let error = obj.status?.validationMessages?.find(|message| message.level == "ERROR");
if error != () {
    degraded(`${error.type?.code} ${error.type?.name}`)
} else if obj.is_false("Reconciled") {
    progressing(obj.condition("Reconciled"))
} else if !obj.conditions().is_empty() {
    healthy()
}
