//! What an installation of Argo CD holds that Argosy would treat differently.

use std::collections::BTreeSet;

use argosy_cluster::{ApiResource, Hub, ListOptions};
use argosy_model::names::annotation;
use argosy_model::{Application, Config, StepPhase, glob};
use argosy_server::Backend;
use serde_json::json;

use crate::run::params::{self, Params};

/// Keys of `argocd-cm`, and what becomes of them.
const KEYS: &[(&str, &str)] = &[
    ("exec.*", "there is no terminal in the web pages"),
    ("extension.config*", "there are no UI extensions"),
    ("statusbadge.*", "there are no status badges"),
    (
        "{ga.*,help.*,ui.cssurl,*.links,resource.customLabels,application.allowedNodeLabels}",
        "the web pages do not use it",
    ),
    (
        "*gnoreResourceUpdates*",
        "it is not needed, as an update that changes no verdict writes nothing",
    ),
    (
        "resource.respectRBAC",
        "it is not needed, as only kinds that Applications deploy are watched",
    ),
    ("resource.{in,ex}cludeEventLabelKeys", "Events carry no labels"),
    (
        "timeout.hard.reconciliation",
        "renders are cached by content, and only a hard refresh repeats one",
    ),
    ("{repositories,repository.credentials}", "repositories are read from Secrets only"),
];

pub(super) async fn all(backend: &Backend, parameters: &Params) -> Vec<String> {
    let (hub, config) = (&backend.hub, backend.hub.config());
    let mut found = Vec::from_iter(running_controller(hub).await);
    found.extend(
        params::ignored(parameters)
            .map(|key| format!("{key} in {} has no effect", params::CONFIG_MAP)),
    );
    found.extend(of_settings(&config));
    found.extend(of_sets(hub, parameters));
    found.extend(of_gates(hub));

    let applications = hub.applications().list();
    let mut note = |what: &str, concerned: &dyn Fn(&Application) -> bool| {
        let names =
            applications.iter().filter(|app| concerned(app)).map(|app| app.metadata.name.as_str());
        found.extend(listed(names, what));
    };

    note("use a plugin, whose sidecar must run `argosy renderer`", &|app| {
        app.status.source_type == "Plugin"
            || app.spec.dry_sources().iter().any(|source| source.plugin.is_some())
    });

    let deployed = applications.iter().flat_map(|app| &app.status.resources);
    let custom: BTreeSet<_> = deployed
        .filter(|each| each.group.contains('.') && !each.group.ends_with(".k8s.io"))
        .map(|each| (&each.group, &each.kind))
        .collect();
    let has_rule = |group: &str, kind: &str| {
        backend
            .reconciler
            .has_health_rule(&json!({"apiVersion": format!("{group}/v1"), "kind": kind}))
    };

    let unjudged: Vec<_> = custom
        .into_iter()
        .filter(|(group, kind)| !has_rule(group, kind))
        .map(|(group, kind)| format!("{group}/{kind}"))
        .collect();
    found.extend(listed(
        unjudged.iter().map(String::as_str),
        "have no health rule; if Argo CD has one built in, load it with --customizations",
    ));
    found
}

fn of_settings(config: &Config) -> Vec<String> {
    let explained = |key: &String| {
        let (_, fate) = KEYS.iter().find(|(pattern, _)| glob::matches(pattern, key))?;
        Some(format!("{key} in argocd-cm has no effect: {fate}"))
    };
    let mut found: Vec<_> = config.settings().keys().filter_map(explained).collect();
    let sharded = config
        .secrets()
        .filter(|secret| secret.secret_type() == Some("cluster") && secret.get("shard").is_some());
    found.extend(listed(
        sharded.map(|secret| secret.metadata.name.as_str()),
        "name a shard, but replicas divide clusters by themselves",
    ));
    found
}

fn of_sets(hub: &Hub, parameters: &Params) -> Vec<String> {
    let sets = hub.application_sets().list();
    let guarded = sets.iter().filter(|set| {
        set.metadata.annotation(annotation::MAX_DELETIONS).is_none()
            && argosy_generators::would_hold(set, 3, 3)
    });
    let unsaid = !parameters.contains_key("applicationsetcontroller.enable.progressive.syncs");
    let rolling = sets.iter().filter(|set| {
        unsaid && set.spec.strategy.as_ref().is_some_and(|strategy| strategy.kind == "RollingSync")
    });
    let guarded = listed(
        guarded.map(|set| set.metadata.name.as_str()),
        "will wait for approval before deleting most of their Applications",
    );

    guarded
        .into_iter()
        .chain(listed(
            rolling.map(|set| set.metadata.name.as_str()),
            "have a RollingSync, which is honoured without being switched on",
        ))
        .collect()
}

/// Argo CD ignores all of these, and would ship every waiting release at once.
fn of_gates(hub: &Hub) -> Vec<String> {
    let gates = hub.gates();
    let (rollouts, pins, holds) = (gates.rollouts.list(), gates.pins.list(), gates.holds.list());
    let open = rollouts.iter().filter(|it| {
        it.status
            .lanes
            .iter()
            .flat_map(|lane| &lane.steps)
            .any(|step| step.phase != StepPhase::Done)
    });

    let lists = [
        listed(
            open.map(|it| it.metadata.name.as_str()),
            "have a release at a gate, which Argo CD would ship at once",
        ),
        listed(
            pins.iter().map(|it| it.metadata.name.as_str()),
            "are pinned by hand, which Argo CD would undo",
        ),
        listed(
            holds.iter().map(|it| it.metadata.name.as_str()),
            "holds are in force, which Argo CD would ignore",
        ),
    ];
    lists.into_iter().flatten().collect()
}

async fn running_controller(hub: &Hub) -> Option<String> {
    let stateful_sets = ApiResource::new("apps", "v1", "StatefulSet", "statefulsets", true);
    let labelled = ListOptions::labelled("app.kubernetes.io/name=argocd-application-controller");
    let found = hub.client().list(&stateful_sets, hub.namespace(), &labelled).await.ok()?;
    let running = found.iter().any(|each| each["spec"]["replicas"] != 0);
    running.then(|| {
        "Argo CD's controller is running; until it is stopped, run Argosy only with --observe"
            .to_owned()
    })
}

fn listed<'a>(names: impl Iterator<Item = &'a str>, what: &str) -> Option<String> {
    let names: Vec<_> = names.collect();
    (!names.is_empty()).then(|| format!("these {what}: {}", names.join(", ")))
}
