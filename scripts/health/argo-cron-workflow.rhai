// kinds: argoproj.io/CronWorkflow

for error in ["SpecError", "SubmissionError"] {
    if obj.is_true(error) {
        return degraded(obj.condition(error));
    }
}
healthy()
