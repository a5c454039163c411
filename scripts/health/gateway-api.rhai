// kinds: gateway.networking.k8s.io/{BackendTLSPolicy,GRPCRoute,Gateway,GatewayClass,HTTPRoute}
// advisory: gateway.networking.k8s.io/{TCPRoute,TLSRoute,UDPRoute}

// A Gateway reports for itself and each listener, a route for each parent, a policy for each
// ancestor. Entries about an earlier generation linger, and say nothing about this one.
let generation = obj.metadata.generation ?? 0;
let conditions = obj.conditions();
for part in obj.status.listeners ?? obj.status.parents ?? obj.status.ancestors {
    conditions += part.conditions();
}
let lags = obj.status.ancestors != () && conditions.some(|condition| condition.observedGeneration < generation);
conditions.retain(|condition| (condition.observedGeneration ?? generation) >= generation);

let refused = conditions.find(|c| c.type in ["Accepted", "ResolvedRefs"] && c.status == "False");
let pending = conditions.find(|c| c.type in ["Accepted", "Programmed"] && c.status != "True");
if refused != () {
    degraded(refused)
} else if pending != () || conditions.is_empty() || lags {
    progressing(pending ?? waiting())
} else {
    healthy()
}
