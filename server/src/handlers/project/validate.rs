//! Refuses a project whose rules could not be applied.

use std::collections::BTreeSet;

use argosy_model::{AppProject, ProjectRole, SyncWindow, error_chain};
use chrono::Utc;

use crate::error::{CallError, Outcome};
use crate::rbac::check_project_rule;

pub(super) fn check(project: &AppProject) -> Outcome<()> {
    let (name, spec) = (&project.metadata.name, &project.spec);
    let mut problems = Vec::new();
    let places =
        spec.destinations.iter().flat_map(|place| [&place.server, &place.name, &place.namespace]);

    if places.chain(&spec.source_repos).any(|pattern| pattern == "!*") {
        problems.push("the pattern !* can never match".to_owned());
    }

    let mut names = BTreeSet::new();
    for role in &spec.roles {
        let repeated = (!names.insert(&role.name)).then(|| "it is listed twice".to_owned());
        let found = repeated.into_iter().chain(role_problems(name, role));
        problems.extend(found.map(|problem| format!("role {:?}: {problem}", role.name)));
    }

    let windows = spec.sync_windows.iter().filter_map(window_problem);
    problems.extend(windows.map(|problem| format!("sync window: {problem}")));
    if problems.is_empty() {
        return Ok(());
    }
    Err(CallError::invalid(format!("project {name} is invalid: {}", problems.join("; "))))
}

fn role_problems(project: &str, role: &ProjectRole) -> Vec<String> {
    let mut problems = Vec::new();
    let plain = role
        .name
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));

    if role.name.is_empty() || !plain {
        problems.push("its name must be letters, digits, '-' and '_'".to_owned());
    }

    for line in &role.policies {
        let problem = check_project_rule(line, project, &role.name).err();
        problems.extend(problem.map(|problem| format!("policy {line:?}: {problem}")));
    }

    if role.groups.iter().any(|group| group.trim().is_empty() || group.contains(char::is_control)) {
        problems.push("a group's name is empty or has a control character".to_owned());
    }
    problems
}

fn window_problem(window: &SyncWindow) -> Option<String> {
    if window.kind != "allow" && window.kind != "deny" {
        return Some("its kind must be allow or deny".to_owned());
    }
    if window.applications.is_empty() && window.namespaces.is_empty() && window.clusters.is_empty()
    {
        return Some("it needs applications, namespaces or clusters".to_owned());
    }
    window.is_open(Utc::now()).err().map(|error| error_chain(&error))
}

#[cfg(test)]
mod tests {
    use argosy_model::Resource;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_project_is_refused_with_the_cause() {
        let window = |schedule| json!({"kind": "deny", "schedule": schedule, "duration": "1h", "clusters": ["*"]});
        let check = |spec| {
            check(
                &AppProject::from_value(json!({"metadata": {"name": "shop"}, "spec": spec}))
                    .unwrap(),
            )
        };

        assert_eq!(
            check(json!({"syncWindows": [window("0 0 * * *")], "roles": [{"name": "ci"}]})),
            Ok(())
        );

        for (spec, cause) in [
            (json!({"sourceRepos": ["!*"]}), "can never match"),
            (json!({"roles": [{"name": "a:b"}]}), "its name must be"),
            (json!({"roles": [{"name": "ci"}, {"name": "ci"}]}), "listed twice"),
            (json!({"roles": [{"name": "ci", "groups": ["a\nb"]}]}), "control character"),
            (
                json!({"roles": [{"name": "ci", "policies": ["p, proj:shop:ci, logs, get, bank/*, allow"]}]}),
                "start with shop/",
            ),
            (
                json!({"roles": [{"name": "ci", "policies": ["p, proj:shop:ci, logs, gte, shop/*, deny"]}]}),
                "the action must be",
            ),
            (json!({"syncWindows": [window("never")]}), "sync window: "),
        ] {
            let message = check(spec).unwrap_err().message;
            assert!(message.contains(cause), "{message}");
        }
    }
}
