// kinds: gateway.solo.io/{Gateway,MatchableHttpGateway,RouteOption,RouteTable}
// kinds: gateway.solo.io/{VirtualHostOption,VirtualService}
// kinds: gloo.solo.io/{Proxy,Settings,Upstream,UpstreamGroup}

// Newer versions report once for each installation, and older ones give the state as a number.
let reports = obj.status.statuses?.values() ?? [obj.status];
let refused = reports.find(|report| report.state in ["Rejected", "Warning", 2, 3]);
if refused != () {
    degraded(refused)
} else if reports.some(|report| report.state in ["Pending", 0]) {
    suspended("Gloo has not validated it yet")
} else if reports.some(|report| report.state in ["Accepted", 1]) {
    healthy()
} else {
    waiting()
}
