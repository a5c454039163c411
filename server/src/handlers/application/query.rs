//! Reads, which come from the shared watch.

use std::sync::Arc;

use argosy_cluster::{Hub, Patch, WriteOptions};
use argosy_model::{Application, ApplicationSource, RepoKey, Resource, SyncWindow};
use chrono::Utc;
use serde_json::{Value, json};

use super::{cluster_of, project_of};
use crate::api::{Call, Reply};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::listing::{self, Filter};
use crate::handlers::watch::{Changed, Watched};
use crate::json::{Fields, compact};

const REFRESH: &str = "argocd.argoproj.io/refresh";
const HYDRATE: &str = "argocd.argoproj.io/hydrate";

pub fn list(call: &Call) -> Outcome<Reply> {
    let (filter, rights) = (Filter::of(call)?, call.rights());
    let repository = Some(call.text("repo")).filter(|url| !url.is_empty()).map(RepoKey::new);
    let from_repository = |app: &Application| {
        repository.as_ref().is_none_or(|key| {
            app.spec.deployed_sources().iter().any(|source| RepoKey::new(&source.repo_url) == *key)
        })
    };
    let keep = |app: &Application| {
        filter.matches(app) && from_repository(app) && rights.allow_application("get", app)
    };
    Ok(listing::reply(listing::sorted(call.hub().applications(), &keep), call.text("fields")))
}

pub fn watch(call: &Call) -> Outcome<Reply> {
    let filter = Filter::for_watch(call)?;
    let watched = Watched {
        store: Hub::applications,
        field: "application",
        matches: Arc::new(move |app: &Application| filter.matches(app)),
        permits: |call, app| call.rights().allow_application("get", app),
    };
    Ok(watched.stream(call))
}

pub async fn get(call: Call) -> Outcome<Reply> {
    let app = call.application()?;
    Ok(match call.at("refresh").as_str() {
        None => app.to_value(),
        Some(kind) => refreshed(&call, app, kind == "hard").await?.to_value(),
    }
    .into())
}

/// Asks the reconciler, on whichever replica it runs, and waits for it to remove the request.
async fn refreshed(call: &Call, app: &Application, hard: bool) -> Outcome<Arc<Application>> {
    let (store, name) = (call.hub().applications(), app.metadata.object_name());
    let hard = hard || app.metadata.annotation(REFRESH) == Some("hard");
    let mut annotations = json!({REFRESH: if hard { "hard" } else { "normal" }});
    if app.spec.source_hydrator.is_some() {
        annotations[HYDRATE] = "normal".into();
    }
    let changed = Changed::of(store, app);
    let patch = json!({"metadata": {"uid": app.metadata.uid, "annotations": annotations}});
    let asked = store.patch(&name, Patch::Merge(&patch), &WriteOptions::default()).await?;
    loop {
        let visible = |now: &Arc<Application>| call.rights().allow_application("get", now);
        let now = store
            .get(&name)
            .filter(visible)
            .ok_or_else(|| call.hidden("Application", &name.name))?;
        let newer = listing::version(&*now) > listing::version(&*asked);
        if newer && now.metadata.annotation(REFRESH).is_none() {
            return Ok(now);
        }
        changed.next().await;
    }
}

pub fn sync_windows(call: &Call) -> Outcome<Reply> {
    let app = call.application()?;
    let (project, cluster, now) = (project_of(call, app)?, cluster_of(call, app)?, Utc::now());
    let shown = |window: &SyncWindow| json!({"kind": window.kind, "schedule": window.schedule, "duration": window.duration, "manualSync": window.manual_sync});
    let can_sync = project.sync_permitted(app, &cluster, true, now);
    let open =
        project.windows_for(app, &cluster).filter(|window| window.is_open(now).unwrap_or(false));
    Ok(Reply::One(json!({
        "canSync": can_sync.map_err(|error| Code::FailedPrecondition.caused_by(&error))?,
        "activeWindows": open.map(shown).collect::<Value>(),
        "assignedWindows": project.windows_for(app, &cluster).map(shown).collect::<Value>(),
    })))
}

pub async fn revision_metadata(call: Call) -> Outcome<Reply> {
    let app = call.application()?;
    let (project, source) = (project_of(&call, app)?, chosen_source(&call, app)?);
    if !project.permits_source(&source) {
        return Err(CallError::denied().during("the project does not permit the repository"));
    }
    let sources = &call.api.backend().sources;
    let commit =
        sources.commit(&source.repo_url, call.text("revision"), app.spec.project_name()).await?;
    Ok(compact(json!({"author": commit.author, "date": commit.date, "message": commit.message, "tags": commit.tags})).into())
}

/// The source at `sourceIndex`, as it is now or was in the deployment `versionId`.
fn chosen_source(call: &Call, app: &Application) -> Outcome<ApplicationSource> {
    let sources = match call.at("versionId").as_i64() {
        None => app.spec.deployed_sources().into_owned(),
        Some(id) => match app.status.history.iter().find(|entry| entry.id == id) {
            Some(entry) if entry.sources.is_empty() => vec![entry.source.clone()],
            Some(entry) => entry.sources.clone(),
            None => return Err(CallError::not_found("deployment", &id.to_string())),
        },
    };
    let source = usize::try_from(call.int("sourceIndex"))
        .ok()
        .and_then(|index| sources.into_iter().nth(index));
    source.ok_or_else(|| CallError::invalid("sourceIndex is out of range"))
}
