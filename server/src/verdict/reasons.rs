//! Everything that keeps an Application from Synced and Healthy, a sentence for each.

use argosy_model::conditions::{DEPENDENCY_WAITING, HELD, PINNED, SYNC_WAITING};
use argosy_model::{Application, HealthStatusCode, ResourceStatus, SyncStatusCode};

use super::State;
use crate::messages::{NamesObject, ResourceDiff, ResourceNode};

const PODS_NAMED: usize = 5;

/// What the status alone does not tell. Each is empty if it could not be had.
#[derive(Default)]
pub struct Evidence {
    pub compared: Vec<ResourceDiff>,
    pub live: Vec<ResourceNode>,
}

/// Empty if all is well.
pub fn reasons(app: &Application, evidence: &Evidence) -> Vec<String> {
    let (status, state) = (&app.status, State::of(app));
    let mut found = obstacles(app);

    let is_about_a_sync = matches!(state, State::SyncFailed | State::Syncing);
    found.extend(is_about_a_sync.then(|| state.reason(app)));

    match status.sync.status {
        SyncStatusCode::Unknown if found.is_empty() => {
            found.push("It has not been compared yet. Is the operator running?".to_owned());
        }
        SyncStatusCode::OutOfSync => {
            found.extend(
                status.resources.iter().filter_map(|it| difference(it, &evidence.compared)),
            );
            found.extend(prospect(app).filter(|_| !is_about_a_sync));
        }
        _ => {}
    }

    if status.health.status != HealthStatusCode::Healthy {
        found.extend(status.resources.iter().filter_map(|it| problem_of(it, &evidence.live)));
        found.extend(evidence.live.iter().filter_map(pod_problem).take(PODS_NAMED));
        if found.is_empty() {
            found
                .push(format!("Its health is {}. {}", status.health.status, status.health.message));
        }
    }

    found
}

/// The Application that its new release waits for.
pub fn awaited_dependency(app: &Application) -> Option<&str> {
    let condition = app.status.conditions.iter().find(|it| it.kind == DEPENDENCY_WAITING)?;

    Some(condition.message.strip_prefix("it depends on ")?.split_once(',')?.0)
}

/// What stands in its way, whatever its resources do.
fn obstacles(app: &Application) -> Vec<String> {
    let (conditions, mut found) = (&app.status.conditions, Vec::new());

    if app.is_paused() {
        found.push("It is paused by the annotation argocd.argoproj.io/skip-reconcile.".to_owned());
    }
    if app.metadata.deletion_timestamp.is_some() {
        found.push(format!(
            "It is being deleted, and waits for {}.",
            app.metadata.finalizers.join(", ")
        ));
    }

    let errors = conditions.iter().filter(|condition| condition.kind.ends_with("Error"));
    found.extend(errors.map(|condition| format!("{}: {}", condition.kind, condition.message)));

    let gates = conditions.iter().filter(|it| [HELD, PINNED].contains(&it.kind.as_str()));
    found.extend(gates.map(|condition| format!("{}: {}.", condition.kind, condition.message)));

    let hydration =
        app.status.source_hydrator.current_operation.iter().filter(|it| it.phase == "Failed");
    found.extend(hydration.map(|operation| format!("Its hydration failed: {}", operation.message)));

    found
}

fn difference(resource: &ResourceStatus, compared: &[ResourceDiff]) -> Option<String> {
    resource.status.filter(|status| *status == SyncStatusCode::OutOfSync)?;

    let what =
        match compared.iter().find(|it| it.name == resource.name && it.key() == resource.key()) {
            _ if resource.requires_pruning => {
                "is no longer in the source, and has not been pruned".to_owned()
            }
            Some(it) if it.live_state == "null" => {
                "is in the source, but not in the cluster".to_owned()
            }
            Some(it) if !it.differences.is_empty() => {
                format!("differs from the source in {}", it.differences.join(", "))
            }
            _ => "differs from the source".to_owned(),
        };
    Some(format!("{} {} {what}.", resource.kind, resource.name))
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
fn problem_of(resource: &ResourceStatus, live: &[ResourceNode]) -> Option<String> {
    let is_a_problem =
        |status| !matches!(status, HealthStatusCode::Healthy | HealthStatusCode::Missing);
    let health = resource.health.as_ref().filter(|health| is_a_problem(health.status))?;

    let now =
        live.iter().find(|node| node.key() == resource.key()).and_then(|node| node.health.as_ref());
    let message = &now.filter(|_| health.message.is_empty()).unwrap_or(health).message;
    Some(sentence(&resource.kind, &resource.name, health.status, message))
}

fn pod_problem(node: &ResourceNode) -> Option<String> {
    let health = node
        .health
        .as_ref()
        .filter(|it| node.kind == "Pod" && it.status != HealthStatusCode::Healthy)?;

    Some(sentence("Pod", &node.name, health.status, &health.message))
}

fn sentence(kind: &str, name: &str, status: HealthStatusCode, message: &str) -> String {
    if message.is_empty() {
        format!("{kind} {name} is {status}.")
    } else {
        format!("{kind} {name} is {status}: {message}")
    }
}
