// kinds: cert-manager.io/{Certificate,ClusterIssuer,Issuer} certmanager.k8s.io/{Certificate,Issuer}

// A certificate is not Ready while it is first issued, which is no failure.
if obj.is_true("Issuing") { progressing(obj.condition("Issuing")) } else { obj.by_condition("Ready") }
