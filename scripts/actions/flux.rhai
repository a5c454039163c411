// kinds: helm.toolkit.fluxcd.io/HelmRelease kustomize.toolkit.fluxcd.io/Kustomization
// kinds: image.toolkit.fluxcd.io/{ImageRepository,ImageUpdateAutomation}
// kinds: notification.toolkit.fluxcd.io/{Alert,Provider,Receiver}
// kinds: source.toolkit.fluxcd.io/{Bucket,GitRepository,HelmChart,HelmRepository,OCIRepository}

switch action {
    "reconcile" => obj.annotate("reconcile.fluxcd.io/requestedAt", format_time(now())),
    "suspend" => obj.spec.suspend = true,
    "resume" => obj.spec.suspend = false,
    _ => {
        let suspended = obj.spec.suspend == true;
        let actions = #{ suspend: #{ disabled: suspended }, resume: #{ disabled: !suspended } };
        if obj.kind !in ["Alert", "Provider"] {
            actions.reconcile = #{ disabled: suspended };
        }
        return actions;
    }
}
obj
