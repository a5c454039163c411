// kinds: postgresql.cnpg.io/Cluster

const LOOP = "cnpg.io/reconciliationLoop";

switch action {
    "restart" => obj.annotate("kubectl.kubernetes.io/restartedAt", format_time(now())),
    "reload" => obj.annotate("cnpg.io/reloadedAt", format_time(now())),
    "suspend" => obj.annotate(LOOP, "disabled"),
    "resume" => obj.annotate(LOOP, ()),
    _ => {
        let suspended = obj.annotation(LOOP) == "disabled";
        return #{
            restart: #{},
            reload: #{},
            suspend: #{ disabled: suspended },
            resume: #{ disabled: !suspended },
        };
    }
}
obj
