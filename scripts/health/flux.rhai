// kinds: helm.toolkit.fluxcd.io/HelmRelease kustomize.toolkit.fluxcd.io/Kustomization
// kinds: image.toolkit.fluxcd.io/{ImagePolicy,ImageRepository,ImageUpdateAutomation}
// kinds: notification.toolkit.fluxcd.io/Receiver
// kinds: source.toolkit.fluxcd.io/{Bucket,GitRepository,HelmChart,HelmRepository,OCIRepository}

if obj.spec?.suspend == true {
    suspended("Reconciliation is suspended")
} else if obj.kind == "HelmRepository" && obj.spec?.type == "oci" && obj.conditions().is_empty() {
    healthy("An OCI repository has nothing to reconcile")
} else if obj.is_true("Stalled") {
    degraded(obj.condition("Stalled"))
} else if obj.is_false("Ready") {
    degraded(obj.condition("Ready"))
} else if obj.is_true("Reconciling") {
    progressing(obj.condition("Reconciling"))
} else if obj.is_stale() {
    waiting()
} else {
    obj.by_condition("Ready")
}
