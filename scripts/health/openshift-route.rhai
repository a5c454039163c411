// kinds: route.openshift.io/Route

// Each router gives its own answer.
let answers = obj.status.ingress.map(|router| router.by_condition("Admitted"));
answers.find(|answer| answer.status == "Degraded")
    ?? answers.find(|answer| answer.status == "Progressing")
    ?? answers.pop()
    ?? waiting()
