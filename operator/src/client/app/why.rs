//! `argosy app why`: what keeps an Application from Synced and Healthy, in plain words.

use std::collections::HashSet;
use std::process::ExitCode;

use argosy_model::conditions::{DEPENDENCY_WAITING, HELD, PINNED, SYNC_WAITING};
use argosy_model::{Application, HealthStatusCode, ResourceStatus, SyncStatusCode};
use argosy_server::Verdict;
use serde_json::Value;

use super::Name;
use crate::client::api::Api;
use crate::client::output::{cells, items, say, text, texts};

/// What the status alone does not tell. Each is null if it could not be had.
#[derive(Default)]
pub(super) struct Evidence {
    pub resources: Value,
    pub tree: Value,
}

pub async fn run(api: &Api, name: &Name) -> anyhow::Result<ExitCode> {
    let app = name.get(api).await?;
    if reasons(&app, &Evidence::default()).is_empty() {
        return say(format_args!("{name} is Synced and Healthy.")).map(|()| ExitCode::SUCCESS);
    }

    let ask = async |what| api.get(name.address(&[what])).await.unwrap_or_default();
    let (resources, tree) = tokio::join!(ask("managed-resources"), ask("resource-tree"));
    say(format_args!("{name} is {} and {}.", app.status.sync.status, app.status.health.status))?;
    for reason in
        reasons(&app, &Evidence { resources, tree }).into_iter().chain(chain(api, &app).await)
    {
        say(format_args!("- {}", reason.replace(char::is_control, " ")))?;
    }

    Ok(ExitCode::FAILURE)
}

/// Follows the dependencies that are waited for, to the one that holds the others up.
async fn chain(api: &Api, app: &Application) -> Vec<String> {
    let awaited = |app: &Application| {
        let condition = app.status.conditions.iter().find(|it| it.kind == DEPENDENCY_WAITING)?;
        Some(condition.message.strip_prefix("it depends on ")?.split_once(',')?.0.to_owned())
    };

    let (mut lines, mut seen, mut next) = (Vec::new(), HashSet::new(), awaited(app));
    while let Some(name) = next.take().filter(|name| seen.insert(name.clone())) {
        let Ok(dependency) = Name::from(name.as_str()).get(api).await else { break };
        lines.extend(
            reasons(&dependency, &Evidence::default())
                .iter()
                .map(|reason| format!("{name}: {reason}")),
        );
        next = awaited(&dependency);
    }
    lines
}

pub(super) fn reasons(app: &Application, evidence: &Evidence) -> Vec<String> {
    let (status, mut found) = (&app.status, Vec::new());
    if app.is_paused() {
        found.push("It is paused by the annotation argocd.argoproj.io/skip-reconcile.".to_owned());
    }

    if app.metadata.deletion_timestamp.is_some() {
        found.push(format!(
            "It is being deleted, and waits for {}.",
            app.metadata.finalizers.join(", ")
        ));
    }

    let errors = status.conditions.iter().filter(|condition| condition.kind.ends_with("Error"));
    found.extend(errors.map(|condition| format!("{}: {}", condition.kind, condition.message)));
    let gates = status.conditions.iter().filter(|it| [HELD, PINNED].contains(&it.kind.as_str()));
    found.extend(gates.map(|condition| format!("{}: {}.", condition.kind, condition.message)));

    let hydration = status
        .source_hydrator
        .current_operation
        .iter()
        .filter(|operation| operation.phase == "Failed");

    found.extend(hydration.map(|operation| format!("Its hydration failed: {}", operation.message)));
    let verdict = Verdict::of(app);
    let is_about_a_sync = matches!(verdict, Verdict::SyncFailed | Verdict::Syncing);
    found.extend(is_about_a_sync.then(|| verdict.reason(app)));

    match status.sync.status {
        SyncStatusCode::Unknown if found.is_empty() => {
            found.push("It has not been compared yet. Is the operator running?".to_owned());
        }
        SyncStatusCode::OutOfSync => {
            found.extend(
                status
                    .resources
                    .iter()
                    .filter_map(|resource| difference(resource, &evidence.resources)),
            );
            found.extend(prospect(app).filter(|_| !is_about_a_sync));
        }
        _ => {}
    }

    if status.health.status != HealthStatusCode::Healthy {
        found.extend(status.resources.iter().filter_map(|it| problem_of(it, &evidence.tree)));
        found.extend(items(&evidence.tree["nodes"]).iter().filter_map(pod_problem).take(5));
        found.extend(
            found.is_empty().then(|| {
                format!("Its health is {}. {}", status.health.status, status.health.message)
            }),
        );
    }

    found
}

fn difference(resource: &ResourceStatus, compared: &Value) -> Option<String> {
    let ResourceStatus { kind, namespace, name, .. } = resource;
    let is_it = |each: &&Value| {
        cells(each, ["/kind", "/namespace", "/name"]).each_ref() == [kind, namespace, name]
    };
    let compared = items(&compared["items"]).iter().find(is_it).unwrap_or(&Value::Null);
    let what = match texts(&compared["differences"]) {
        _ if resource.status != Some(SyncStatusCode::OutOfSync) => return None,
        _ if resource.requires_pruning => {
            "is no longer in the source, and has not been pruned".to_owned()
        }
        _ if compared["liveState"] == "null" => {
            "is in the source, but not in the cluster".to_owned()
        }
        fields if fields.is_empty() => "differs from the source".to_owned(),
        fields => format!("differs from the source in {}", fields.join(", ")),
    };
    Some(format!("{kind} {name} {what}."))
}

/// Whether anything will mend an Application that is OutOfSync. Why an automated sync waits is the
/// operator's decision, which it gives in a condition.
fn prospect(app: &Application) -> Option<String> {
    let condition = |kind| app.status.conditions.iter().find(|condition| condition.kind == kind);

    let set = app.metadata.owner_references.iter().find(|owner| owner.kind == "ApplicationSet");

    Some(if let Some(waiting) = condition(SYNC_WAITING).or(condition(DEPENDENCY_WAITING)) {
        format!("Its automated sync waits: {}.", waiting.message)
    } else if app.spec.automation().is_some() {
        condition("SyncError")
            .or(condition(HELD))
            .is_none()
            .then_some("An automated sync is due.")?
            .to_owned()
    } else if let Some(set) = set {
        format!(
            "It is synced by hand, or in its turn if ApplicationSet {} has a rollout.",
            set.name
        )
    } else {
        "It is synced only by hand: run `argosy app sync`.".to_owned()
    })
}

/// The status leaves out what a resource in progress waits for, which changes with every Pod.
fn problem_of(resource: &ResourceStatus, tree: &Value) -> Option<String> {
    let health = resource.health.as_ref().filter(|health| {
        !matches!(health.status, HealthStatusCode::Healthy | HealthStatusCode::Missing)
    })?;

    let ResourceStatus { kind, namespace, name, .. } = resource;
    let is_it = |node: &&Value| {
        cells(node, ["/kind", "/namespace", "/name"]).each_ref() == [kind, namespace, name]
    };
    let live =
        items(&tree["nodes"]).iter().find(is_it).map(|node| text(&node["health"]["message"]));
    let message = live.filter(|_| health.message.is_empty()).unwrap_or(&health.message);

    Some(sentence(kind, name, health.status.as_str(), message))
}

fn pod_problem(node: &Value) -> Option<String> {
    let status = node["health"]["status"]
        .as_str()
        .filter(|status| node["kind"] == "Pod" && *status != "Healthy")?;
    Some(sentence("Pod", text(&node["name"]), status, text(&node["health"]["message"])))
}

fn sentence(kind: &str, name: &str, status: &str, message: &str) -> String {
    if message.is_empty() {
        format!("{kind} {name} is {status}.")
    } else {
        format!("{kind} {name} is {status}: {message}")
    }
}
