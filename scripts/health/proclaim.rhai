// kinds: proclaim.dogmatiq.io/DNSSDServiceInstance

let fault = obj.conditions().find(|c| c.status == "False" && c.type != "Discoverable");
let found = obj.condition("Discoverable");
if fault != () {
    degraded(fault)
} else if found.status == "True" {
    healthy(found)
} else if found.reason == "DiscoveryError" {
    unknown(found)
} else {
    progressing(found)
}
