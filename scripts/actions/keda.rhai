// kinds: keda.sh/{ScaledJob,ScaledObject}

const PAUSED = "autoscaling.keda.sh/paused";
const PAUSED_REPLICAS = "autoscaling.keda.sh/paused-replicas";

switch action {
    "pause" => obj.annotate(PAUSED, "true"),
    "paused-replicas" => {
        if !(params.replicas ?? "").matches(`^\d{1,9}$`) {
            throw "replicas must be a whole number, 0 or more";
        }
        obj.annotate(PAUSED_REPLICAS, params.replicas);
    }
    "resume" => {
        obj.annotate(PAUSED, ());
        obj.annotate(PAUSED_REPLICAS, ());
    }
    _ => {
        let paused = obj.annotation(PAUSED) == "true" || obj.annotation(PAUSED_REPLICAS) != ();
        let actions = #{ pause: #{ disabled: paused }, resume: #{ disabled: !paused } };
        if obj.kind == "ScaledObject" {
            actions["paused-replicas"] = #{ params: [#{ name: "replicas" }] };
        }
        return actions;
    }
}
obj
