// kinds: k8s.keycloak.org/Keycloak

if obj.is_true("HasErrors") {
    degraded(obj.condition("HasErrors"))
} else if obj.is_true("Ready") {
    healthy()
} else {
    progressing(obj.condition("Ready") ?? waiting())
}
