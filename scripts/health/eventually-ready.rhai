// Kinds whose Ready condition is also False on the way there.
//
// kinds: operator.knative.dev/{KnativeEventing,KnativeServing} kyverno.io/Policy
// kinds: k8s.mariadb.com/{Database,Grant,MariaDB,User} mariadb.mmontes.io/MariaDB
// kinds: camel.apache.org/Integration

let ready = obj.condition("Ready");
if ready.status == "True" {
    healthy(ready)
} else if ready.reason in ["Error", "Failed"] || ready.status !in ["False", "Unknown"] {
    degraded(ready)
} else {
    progressing(ready)
}
