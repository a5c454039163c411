//! What an installation of Argo CD holds that Argosy would treat differently.

use argosy_cluster::Hub;
use argosy_model::names::annotation;
use argosy_model::{Application, Config, StepPhase, glob};
use argosy_server::Backend;

use crate::migrate::Installation;
use crate::run::params::{self, Params};

/// Keys of `argocd-cm`, and what becomes of them.
const KEYS: &[(&str, &str)] = &[
    ("exec.enabled", "there is no terminal in the web pages"),
    ("extension.config*", "there are no UI extensions"),
    ("ui.cssurl", "the web pages do not use it"),
    ("resource.includeEventLabelKeys", "Events carry no labels"),
    (
        "timeout.hard.reconciliation",
        "renders are cached by content, and only a hard refresh repeats one",
    ),
    ("{repositories,repository.credentials}", "repositories are read from Secrets only"),
];

pub(super) async fn all(backend: &Backend, parameters: &Params) -> Vec<String> {
    let (hub, config) = (&backend.hub, backend.hub.config());
    let mut found = Vec::from_iter(of_workloads(hub).await);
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

    note("have a field that Argosy does not know, and are not synced automatically", &|app| {
        !app.metadata.unknown_fields.is_empty()
            || hub
                .project(app.spec.project_name())
                .is_ok_and(|it| !it.metadata.unknown_fields.is_empty())
    });
    note("use a plugin, whose sidecar must run `argosy renderer`", &|app| {
        app.status.source_type == "Plugin"
            || app.spec.dry_sources().iter().any(|source| source.plugin.is_some())
    });

    found
}

fn of_settings(config: &Config) -> Vec<String> {
    let explained = |(key, value): (&String, &String)| {
        let (_, fate) = KEYS.iter().find(|(pattern, _)| glob::matches(pattern, key))?;
        let is_in_use = !["", "false", "0", "0s", "[]"].contains(&value.trim());
        is_in_use.then(|| format!("{key} in argocd-cm has no effect: {fate}"))
    };
    config.settings().iter().filter_map(explained).collect()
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

async fn of_workloads(hub: &Hub) -> Option<String> {
    let carried = Installation::read(hub.client(), hub.namespace()).await.ok()?.carried_over();
    listed(
        carried.iter().map(String::as_str),
        "chart values are set on Argo CD's own workloads, and `argosy migrate values` prints them",
    )
}

fn listed<'a>(names: impl Iterator<Item = &'a str>, what: &str) -> Option<String> {
    let names: Vec<_> = names.collect();
    (!names.is_empty()).then(|| format!("these {what}: {}", names.join(", ")))
}
