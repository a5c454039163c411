// kinds: apps/{DaemonSet,Deployment,StatefulSet}

switch action {
    "restart" => obj.spec.template.annotate("kubectl.kubernetes.io/restartedAt", format_time(now())),
    "pause" => obj.spec.paused = true,
    "resume" => obj.spec.remove("paused"),
    "scale" => {
        if !(params.replicas ?? "").matches(`^\d{1,9}$`) {
            throw "replicas must be a whole number, 0 or more";
        }
        obj.spec.replicas = parse_int(params.replicas);
    }
    _ => {
        let actions = #{ restart: #{} };
        if obj.kind != "DaemonSet" {
            actions.scale = #{ params: [#{ name: "replicas" }] };
        }
        if obj.kind == "Deployment" {
            actions.pause = #{ disabled: obj.spec.paused == true };
            actions.resume = #{ disabled: obj.spec.paused != true };
        }
        return actions;
    }
}
obj
