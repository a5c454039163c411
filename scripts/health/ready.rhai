// Kinds whose Ready condition is False only when something is wrong.
//
// kinds: external-secrets.io/{ClusterSecretStore,ExternalSecret,PushSecret,SecretStore}
// advisory: external-secrets.io/ClusterPushSecret

obj.by_condition("Ready")
