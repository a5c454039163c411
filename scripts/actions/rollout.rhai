// kinds: argoproj.io/Rollout

let status = obj.status ?? #{};
let step = status.currentStepIndex ?? 0;
let has_step = step < (obj.spec.strategy?.canary?.steps ?? []).len();

switch action {
    "restart" => obj.spec.restartAt = format_time(now()),
    "pause" => obj.spec.paused = true,
    "abort" => obj.status = status + #{ abort: true },
    "retry" => obj.status?.remove("abort"),
    "promote-full" => obj.status = status + #{ promoteFull: true },
    "resume" => {
        obj.spec.remove("paused");
        obj.status?.remove("pauseConditions");
    }
    "skip-current-step" => {
        if !has_step {
            throw "the Rollout has no step left to skip";
        }
        status.remove("pauseConditions");
        obj.status = status + #{ currentStepIndex: step + 1 };
    }
    _ => {
        let updating = status.currentPodHash != status.stableRS;
        let aborted = status.abort == true;
        return #{
            restart: #{},
            pause: #{ disabled: obj.spec.paused == true },
            resume: #{ disabled: obj.spec.paused != true && (status.pauseConditions ?? []).is_empty() },
            abort: #{ disabled: !updating || aborted },
            retry: #{ disabled: !updating || !aborted },
            "promote-full": #{ disabled: !updating },
            "skip-current-step": #{ disabled: !updating || !has_step },
        };
    }
}
obj
