// Plain configuration, on which no controller reports.
//
// kinds: astra.netapp.io/{ExecHook,Schedule}

if obj.spec.enabled == false {
    suspended("It is disabled")
} else if obj.kind == "ExecHook" && obj.spec.enabled == () {
    waiting()
} else {
    healthy()
}
