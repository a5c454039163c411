// Kinds with one condition that is False only when something is wrong.
//
// kinds: coralogix.com/{Alert,RecordingRuleGroupSet} datadoghq.com/DatadogMetric
// kinds: k8s.mariadb.com/{Backup,SqlJob} karpenter.sh/NodeClaim

const GOALS = #{ Backup: "Complete", DatadogMetric: "Valid", NodeClaim: "Ready", SqlJob: "Complete" };

let goal = GOALS[obj.kind] ?? "RemoteSynced";
let fault = obj.first_true(["Error"]) ?? obj.conditions().find(|c| c.reason == "JobFailed");
if fault != () {
    degraded(fault)
} else if obj.is_true("Disrupting") {
    suspended(obj.condition("Disrupting"))
} else if obj.condition(goal)?.reason in ["JobRunning", "CronJobRunning"] {
    progressing(obj.condition(goal))
} else {
    obj.by_condition(goal)
}
