// kinds: serving.knative.dev/Service
// advisory: serving.knative.dev/* eventing.knative.dev/* flows.knative.dev/*
// advisory: messaging.knative.dev/* sources.knative.dev/*

if obj.is_stale() { waiting() } else { obj.by_condition("Ready") }
