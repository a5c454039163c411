//! What is in a Git repository, for choosing an Application's source.

use std::collections::BTreeMap;

use argosy_sources::Refresh;
use serde_json::{Value, json};

use super::{Shelf, requested_project, requested_url};
use crate::api::{Call, Reply};
use crate::error::Outcome;
use crate::json::{Fields, compact};

/// The URL and project that the access rule judged.
fn location(call: &Call) -> Outcome<(String, String)> {
    Ok(match Shelf::Repositories.find(call)? {
        Some(entry) => (entry.text("url").to_owned(), entry.text("project").to_owned()),
        None => (requested_url(call).to_owned(), permitted_project(call)?),
    })
}

/// A project's role reaches any URL under `project/`, so the project must permit this one.
fn permitted_project(call: &Call) -> Outcome<String> {
    let name = requested_project(call);
    let permitted = name.is_empty()
        || call.hub().project(name).is_ok_and(|project| project.permits_repo(requested_url(call)));
    if permitted { Ok(name.to_owned()) } else { Err(crate::error::CallError::denied()) }
}

pub async fn refs(call: Call) -> Outcome<Reply> {
    let (url, project) = location(&call)?;
    let refs = call.api.backend().sources.refs(&url, &project).await?;
    Ok(compact(json!({"branches": refs.branches, "tags": refs.tags})).into())
}

/// The folders that hold a chart or a kustomization.
pub async fn applications(call: Call) -> Outcome<Reply> {
    let (url, project) = location(&call)?;
    let snapshot = call
        .api
        .backend()
        .sources
        .snapshot(&url, call.text("revision"), &project, Refresh::Normal)
        .await?;
    let files = tokio::task::spawn_blocking(move || snapshot.files()).await??;
    let found: BTreeMap<_, _> = files.iter().filter_map(|path| application_at(path)).collect();
    Ok(json!({"items": found.iter().map(|(path, kind)| json!({"path": path, "type": kind})).collect::<Value>()}).into())
}

fn application_at(path: &str) -> Option<(&str, &'static str)> {
    match path.rsplit_once('/').unwrap_or((".", path)) {
        (folder, "Chart.yaml") => Some((folder, "Helm")),
        (folder, "kustomization.yaml" | "kustomization.yml" | "Kustomization") => {
            Some((folder, "Kustomize"))
        }
        _ => None,
    }
}
