//! Reads, which come from the shared watch.

use std::sync::Arc;

use argosy_cluster::{Hub, Patch, WriteOptions};
use argosy_model::names::annotation::{HYDRATE, REFRESH};
use argosy_model::{Application, ApplicationSource, RepoKey, SyncWindow};
use chrono::Utc;
use serde_json::json;

use super::{cluster_of, project_of};
use crate::api::{Call, List, Streamed};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::listing::{self, Filter};
use crate::handlers::watch::{Changed, Watched};
use crate::json::Fields;
use crate::messages::{
    ApplicationName, ApplicationQuery, ApplicationSyncWindow, ApplicationSyncWindowsResponse,
    ApplicationWatchEvent, ChartDetails, OciMetadata, RevisionMetadata, RevisionMetadataQuery,
    Whole,
};

fn filter(query: &ApplicationQuery) -> Outcome<Filter> {
    let projects = [&query.projects[..], &query.project].concat();
    Filter::new(&query.app_namespace, &query.name, &projects, &query.selector)
}

pub fn list(call: &Call, query: &ApplicationQuery) -> Outcome<List<Whole<Application>>> {
    let (filter, rights) = (filter(query)?, call.rights());
    let repository = (!query.repo.is_empty()).then(|| RepoKey::new(&query.repo));

    let from_repository = |app: &Application| {
        repository.as_ref().is_none_or(|key| {
            app.spec.deployed_sources().iter().any(|source| RepoKey::new(&source.repo_url) == *key)
        })
    };
    let keep = |app: &Application| {
        filter.matches(app) && from_repository(app) && rights.allow_application("get", app)
    };
    let stored = listing::sorted(call.hub().applications(), &keep).into_iter();
    let current = stored.map(|app| call.api.backend().reconciler.with_true_revision(app));

    Ok(listing::reply(current.collect(), &query.fields))
}

pub fn watch(call: &Call, query: &ApplicationQuery) -> Outcome<Streamed<ApplicationWatchEvent>> {
    let watched = Watched {
        store: Hub::applications,
        filter: Arc::new(filter(query)?.for_watch(call)),
        permits: |call, app| call.rights().allow_application("get", app),
    };

    let reconciler = call.api.backend().reconciler.clone();
    let event = move |kind, Whole(app)| ApplicationWatchEvent {
        kind,
        application: Whole(reconciler.with_true_revision(app)),
    };

    Ok(watched.stream(call, &query.resource_version, event))
}

pub async fn get(call: Call, query: ApplicationQuery) -> Outcome<Whole<Application>> {
    let app = call.application()?;
    match query.refresh {
        None => Ok(Whole(call.api.backend().reconciler.with_true_revision(Arc::clone(app)))),
        Some(kind) => refreshed(&call, app, kind == "hard").await.map(Whole),
    }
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

pub fn sync_windows(call: &Call, _: &ApplicationName) -> Outcome<ApplicationSyncWindowsResponse> {
    let app = call.application()?;
    let (project, cluster, now) = (project_of(call, app)?, cluster_of(call, app)?, Utc::now());

    let shown = |window: &SyncWindow| {
        let SyncWindow { kind, schedule, duration, manual_sync, .. } = window.clone();
        ApplicationSyncWindow { kind, schedule, duration, manual_sync }
    };
    let can_sync = project.sync_permitted(app, &cluster, true, now);
    let open =
        project.windows_for(app, &cluster).filter(|window| window.is_open(now).unwrap_or(false));

    Ok(ApplicationSyncWindowsResponse {
        can_sync: can_sync.map_err(|error| Code::FailedPrecondition.caused_by(&error))?,
        active_windows: open.map(shown).collect(),
        assigned_windows: project.windows_for(app, &cluster).map(shown).collect(),
    })
}

fn permitted_source(call: &Call, query: &RevisionMetadataQuery) -> Outcome<ApplicationSource> {
    let app = call.application()?;
    let (project, source) =
        (project_of(call, app)?, chosen_source(app, query.version_id, query.source_index)?);

    let refusal = || CallError::denied().during("the project does not permit the repository");
    project.permits_source(&source).then_some(source).ok_or_else(refusal)
}

pub async fn chart_details(call: Call, query: RevisionMetadataQuery) -> Outcome<ChartDetails> {
    let (source, project) =
        (permitted_source(&call, &query)?, call.application()?.spec.project_name());
    if source.chart.is_empty() {
        return Err(CallError::invalid("the source is not a chart in a Helm repository"));
    }

    let file = call
        .api
        .backend()
        .sources
        .files_of(&source, &query.revision, project)
        .await?
        .read("Chart.yaml")?;
    let chart = argosy_model::yaml::read_value(&String::from_utf8_lossy(&file)).unwrap_or_default();
    let maintainer = |it: &serde_json::Value| match it.text("email") {
        "" => it.text("name").to_owned(),
        email => format!("{} <{email}>", it.text("name")),
    };
    Ok(ChartDetails {
        description: chart.text("description").into(),
        home: chart.text("home").into(),
        maintainers: chart.items("maintainers").iter().map(maintainer).collect(),
    })
}

pub async fn oci_metadata(call: Call, query: RevisionMetadataQuery) -> Outcome<OciMetadata> {
    let (source, project) =
        (permitted_source(&call, &query)?, call.application()?.spec.project_name());
    let annotations = call
        .api
        .backend()
        .sources
        .oci_annotations(&source.repo_url, &query.revision, project)
        .await?;

    let [created_at, authors, image_url, docs_url, source_url, version, description] =
        ["created", "authors", "url", "documentation", "source", "version", "description"].map(
            |name| {
                annotations
                    .get(&format!("org.opencontainers.image.{name}"))
                    .cloned()
                    .unwrap_or_default()
            },
        );
    Ok(OciMetadata { created_at, authors, image_url, docs_url, source_url, version, description })
}

pub async fn revision_metadata(
    call: Call,
    query: RevisionMetadataQuery,
) -> Outcome<RevisionMetadata> {
    let (app, source) = (call.application()?, permitted_source(&call, &query)?);
    let sources = &call.api.backend().sources;
    let commit = sources.commit(&source.repo_url, &query.revision, app.spec.project_name()).await?;
    Ok(RevisionMetadata {
        author: commit.author.clone(),
        date: Some(commit.date.into()),
        message: commit.message.clone(),
        tags: commit.tags.clone(),
    })
}

/// The source at this index, as it is now or was in an entry of the history.
fn chosen_source(
    app: &Application,
    deployment: Option<i64>,
    index: i64,
) -> Outcome<ApplicationSource> {
    let sources = match deployment {
        None => app.spec.deployed_sources().into_owned(),
        Some(id) => match app.status.history.iter().find(|entry| entry.id == id) {
            Some(entry) if entry.sources.is_empty() => vec![entry.source.clone()],
            Some(entry) => entry.sources.clone(),
            None => return Err(CallError::not_found("deployment", &id.to_string())),
        },
    };

    let source = usize::try_from(index).ok().and_then(|index| sources.into_iter().nth(index));
    source.ok_or_else(|| CallError::invalid("sourceIndex is out of range"))
}
