// kinds: minio.min.io/Tenant

let state = obj.status.currentState;
if state == "Initialized" {
    healthy()
} else if state.matches("(?i)not controlled|not set|already exists|Different|not allowed") {
    degraded(state)
} else {
    progressing(state)
}
