//! Conditions, in plain words.

use argosy_model::{Application, ApplicationCondition, ApplicationSet};
use serde_json::{Value, json};

/// A condition's type, what it means, and what to do about it.
#[rustfmt::skip]
const MEANINGS: &[(&str, &str, &str)] = &[
    ("ComparisonError", "It cannot be compared with its source", "Nothing is synced or pruned until the source renders and the cluster answers."),
    ("InvalidSpecError", "Its settings are not valid", "Correct the Application, or the project that it names."),
    ("SyncError", "The automated sync failed", "The same content is not tried again. Push a fix, or sync by hand."),
    ("SyncWaiting", "Its automated sync waits", ""),
    ("DependencyWaiting", "Its new release waits for another Application", ""),
    ("Held", "It is held", "Nothing automated changes it. A sync by hand still works."),
    ("Pinned", "It is pinned", "It is compared with its pin, and drift from that is healed."),
    ("Unreachable", "Its cluster or repository is away", ""),
    ("DeletionWarning", "Its deletion waits", ""),
    ("DeletionError", "It cannot be deleted", "Deletion carries on once the cause is gone."),
    ("UnknownError", "Something unexpected went wrong", "The operator's log may say more."),
    ("SharedResourceWarning", "Another Application manages one of its resources", "The two will overwrite each other. Remove the resource from one of them."),
    ("RepeatedResourceWarning", "Its sources define a resource twice", "The last definition is used."),
    ("ExcludedResourceWarning", "One of its resources is of an excluded kind", "It is not synced. See resource.exclusions in argocd-cm."),
    ("OrphanedResourceWarning", "Its namespace holds resources that nothing manages", "They are listed under the resource tree, and left alone."),
];

pub fn first_error(app: &Application) -> Option<&ApplicationCondition> {
    app.status.conditions.iter().find(|condition| is_error(condition))
}

pub fn sentence(condition: &ApplicationCondition) -> String {
    format!("{}: {}", meaning(&condition.kind).0, condition.message)
}

/// Errors first.
pub fn of_application(app: &Application) -> Value {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        app.status.conditions.iter().partition(|condition| is_error(condition));
    let shown = errors.into_iter().chain(warnings).map(|condition| {
        let (title, advice) = meaning(&condition.kind);
        json!({
            "error": is_error(condition), "title": title, "advice": advice, "kind": condition.kind,
            "message": condition.message, "since": condition.last_transition_time,
        })
    });
    shown.collect()
}

/// What is wrong with a set. Held deletions are shown apart, with their list.
pub fn of_set(set: &ApplicationSet) -> Vec<Value> {
    let raised = set.status.conditions.iter().filter(|condition| condition.status == "True");
    let shown = raised.filter_map(|condition| {
        let (error, title) = match condition.kind.as_str() {
            "ErrorOccurred" => (true, "Some Applications cannot be generated or written"),
            "RolloutError" => (true, "Nothing new ships"),
            kind if kind.ends_with("Warning") => (false, "A setting needs attention"),
            _ => return None,
        };
        Some(json!({
            "error": error, "title": title, "advice": "", "kind": condition.reason,
            "message": condition.message, "since": condition.last_transition_time,
        }))
    });
    shown.collect()
}

pub fn holds_deletions(set: &ApplicationSet) -> bool {
    set.status
        .conditions
        .iter()
        .any(|condition| condition.kind == "DeletionHeld" && condition.status == "True")
}

fn is_error(condition: &ApplicationCondition) -> bool {
    condition.kind.ends_with("Error")
}

fn meaning(kind: &str) -> (&'static str, &'static str) {
    match MEANINGS.iter().find(|(known, ..)| *known == kind) {
        Some((_, title, advice)) => (title, advice),
        None if kind.ends_with("Error") => ("Something went wrong", ""),
        None => ("Something needs attention", ""),
    }
}
