// kinds: batch/{CronJob,Job}

// The same Job as `kubectl create job --from` makes.
fn job_from(cron) {
    let template = cron.spec.jobTemplate;
    let job = #{ apiVersion: "batch/v1", kind: "Job", metadata: template.metadata ?? #{}, spec: template.spec };
    job.annotate("cronjob.kubernetes.io/instantiate", "manual");
    job.metadata.remove("name");
    job.metadata.generateName = `${cron.metadata.name}-`;
    job.metadata.namespace = cron.metadata.namespace;
    job.metadata.ownerReferences = [#{
        apiVersion: cron.apiVersion,
        kind: cron.kind,
        name: cron.metadata.name,
        uid: cron.metadata.uid,
        controller: true,
    }];
    job
}

switch action {
    "create-job" => return [#{ operation: "create", resource: job_from(obj) }],
    "suspend" => obj.spec.suspend = true,
    "resume" => obj.spec.suspend = false,
    "terminate" => obj.spec.activeDeadlineSeconds = 0,
    _ => {
        let finished = obj.is_true("Complete") || obj.is_true("Failed");
        let actions = #{
            suspend: #{ disabled: finished || obj.spec.suspend == true },
            resume: #{ disabled: finished || obj.spec.suspend != true },
        };
        if obj.kind == "CronJob" {
            actions["create-job"] = #{ displayName: "Run now" };
        } else {
            actions.terminate = #{ disabled: finished };
        }
        return actions;
    }
}
obj
