// kinds: postgresql.cnpg.io/Cluster

const LOOP = "cnpg.io/reconciliationLoop";

switch action {
    "restart" => obj.annotate("kubectl.kubernetes.io/restartedAt", format_time(now())),
    "reload" => obj.annotate("cnpg.io/reloadedAt", format_time(now())),
    "promote" => {
        let wanted = params.instance ?? "any";
        let primary = obj.status.currentPrimary;
        let names = [wanted, `${obj.metadata.name}-${wanted}`];
        let instance = obj.status.instancesStatus.healthy.find(|it| it != primary && (wanted == "any" || it in names));
        if instance == () {
            throw `no healthy replica is named ${wanted}`;
        }

        obj.status.targetPrimary = instance;
        obj.status.targetPrimaryTimestamp = format_time(now());
        obj.status.phase = "Switchover in progress";
        obj.status.phaseReason = `Switching over to ${instance}`;
    }
    "suspend" => obj.annotate(LOOP, "disabled"),
    "resume" => obj.annotate(LOOP, ()),
    _ => {
        let suspended = obj.annotation(LOOP) == "disabled";
        return #{
            promote: #{
                disabled: (obj.status?.instancesStatus?.healthy ?? []).len() < 2,
                params: [#{ name: "instance" }],
            },
            restart: #{},
            reload: #{},
            suspend: #{ disabled: suspended },
            resume: #{ disabled: !suspended },
        };
    }
}
obj
