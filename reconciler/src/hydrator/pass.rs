//! One pass over one branch: render every Application on it, and commit all or nothing.

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::{ApiError, Patch, WriteOptions};
use argosy_model::names::annotation::HYDRATE;
use argosy_model::{AppProject, Application, SourceHydrator, Time};
use argosy_sources::{Publication, Refresh, RenderRequest, SourceError};
use futures::future::try_join_all;

use super::layout::{self, BadTemplate, Provenance, Refusal};
use super::status::{self, Stage};
use super::{Branch, Hydrator};
use crate::scope::SpecError;
use crate::status::shorten;

const RETRY: Duration = Duration::from_secs(15);

/// An Application that may write to its folder of the branch.
struct Contributor {
    app: Arc<Application>,
    hydrator: SourceHydrator,
    project: Arc<AppProject>,
    folder: String,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("Application {0} does not render: {1}")]
    Render(String, SourceError),
    #[error(transparent)]
    Template(#[from] BadTemplate),
    #[error(transparent)]
    Status(#[from] ApiError),
}

/// Returns how soon to try again even if nothing changes.
pub(super) async fn run(engine: &Hydrator, branch: &Branch) -> Option<Duration> {
    if !engine.hub.ownership().owns(&branch.claim()) {
        return None;
    }
    attempt(engine, branch).await.unwrap_or_else(|error| {
        tracing::warn!(branch = branch.name, %error, "could not write the status of a hydration");
        Some(RETRY)
    })
}

async fn attempt(engine: &Hydrator, branch: &Branch) -> Result<Option<Duration>, ApiError> {
    let contributors = admit(engine, branch).await?;
    let mut dry_sha = String::new();
    let (stage, again) = match hydrate(engine, branch, &contributors, &mut dry_sha).await {
        Ok(None) => return Ok(None),
        Ok(Some(commit)) => (Stage::Hydrated(commit), None),
        Err(Failure::Status(error)) => return Err(error),
        Err(failure) => {
            let passing = matches!(&failure, Failure::Source(cause) | Failure::Render(_, cause) if cause.is_transient());
            (Stage::Failed(shorten(failure.to_string())), passing.then_some(RETRY))
        }
    };

    for contributor in &contributors {
        report(engine, &contributor.app, &dry_sha, &stage).await?;
    }
    Ok(again)
}

/// The Applications on the branch. Those that may not write to it are told why, and hold up no
/// other. Of two that want one folder, the older has it.
async fn admit(engine: &Hydrator, branch: &Branch) -> Result<Vec<Contributor>, ApiError> {
    let mut applications = engine.hub.applications().list_where(|it| it.concerns_all);
    applications.retain(|app| {
        app.spec.source_hydrator.is_some() && app.metadata.deletion_timestamp.is_none()
    });
    applications.sort_by_key(|app| app.metadata.creation_timestamp);

    let mut contributors: Vec<Contributor> = Vec::new();
    for app in applications {
        let Some(hydrator) = app.spec.source_hydrator.as_deref() else { continue };
        let own = Branch::of(hydrator);
        if (&own.repository, &own.name) != (&branch.repository, &branch.name) {
            continue;
        }
        match Contributor::new(engine, &app, hydrator, &contributors) {
            Ok(contributor) => contributors.push(contributor),
            Err(reason) if own == *branch => {
                report(engine, &app, "", &Stage::Failed(reason.to_string())).await?;
            }
            Err(_) => {}
        }
    }

    contributors.retain(|contributor| Branch::of(&contributor.hydrator) == *branch);
    Ok(contributors)
}

impl Contributor {
    fn new(
        engine: &Hydrator,
        app: &Arc<Application>,
        hydrator: &SourceHydrator,
        older: &[Self],
    ) -> Result<Self, Refusal> {
        let (name, namespace) =
            (app.spec.project_name().to_owned(), app.metadata.namespace.clone());
        let project = engine.hub.project(&name).map_err(SpecError::from)?;
        if !project.permits_app_namespace(&namespace, engine.hub.namespace()) {
            return Err(SpecError::ForeignNamespace { project: name, namespace }.into());
        }
        for (source_name, url) in
            [("dry", hydrator.dry_source.repo_url.as_str()), ("sync", hydrator.target_repository())]
        {
            if !project.permits_repo(url) {
                return Err(Refusal::Repository { project: name, source_name });
            }
        }

        let folder = layout::folder(hydrator)?;
        if let Some(other) = older.iter().find(|other| layout::overlap(&other.folder, &folder)) {
            return Err(Refusal::FolderTaken {
                other: other.app.metadata.name.clone(),
                folder: other.folder.clone(),
            });
        }

        Ok(Self { app: app.clone(), hydrator: hydrator.clone(), project, folder })
    }
}

/// The branch's tip, or `None` if every member has already reached the dry commit.
async fn hydrate(
    engine: &Hydrator,
    branch: &Branch,
    contributors: &[Contributor],
    dry_sha: &mut String,
) -> Result<Option<String>, Failure> {
    let Some(first) = contributors.first() else { return Ok(None) };
    let (url, project) = (&first.hydrator.dry_source.repo_url, first.app.spec.project_name());
    let refresh = contributors
        .iter()
        .map(|contributor| requested_refresh(&contributor.app))
        .max()
        .unwrap_or_default();

    engine
        .sources
        .snapshot(url, &branch.dry_revision, project, refresh)
        .await?
        .revision()
        .clone_into(dry_sha);

    let dry_sha = dry_sha.as_str();
    if refresh == Refresh::Cached
        && contributors.iter().all(|contributor| status::has_reached(&contributor.app, dry_sha))
    {
        return Ok(None);
    }

    for contributor in contributors {
        report(engine, &contributor.app, dry_sha, &Stage::Hydrating).await?;
    }

    let provenance =
        Provenance::new(url, dry_sha, &engine.sources.commit(url, dry_sha, project).await?);
    let mut publication =
        provenance.publication(&first.hydrator, &branch.name, &engine.hub.config())?;
    let folders = contributors.iter().map(|contributor| render(engine, contributor, &provenance));
    publication.folders = try_join_all(folders).await?.into_iter().collect();
    publish(engine, branch, contributors, &publication).await.map(Some)
}

fn requested_refresh(app: &Application) -> Refresh {
    match app.metadata.annotation(HYDRATE) {
        Some("hard") => Refresh::Hard,
        Some(_) => Refresh::Normal,
        None => Refresh::Cached,
    }
}

/// Without a cluster's capabilities, so that the result follows from the dry commit alone.
async fn render(
    engine: &Hydrator,
    contributor: &Contributor,
    provenance: &Provenance,
) -> Result<(String, argosy_sources::Files), Failure> {
    let Contributor { app, hydrator, project, folder } = contributor;
    let hard = requested_refresh(app) == Refresh::Hard;
    let request = RenderRequest {
        app,
        instance_name: &app.instance_name(engine.hub.namespace()),
        project: Some(project),
        sources: &[hydrator.source_to_render()],
        revisions: std::slice::from_ref(&provenance.dry_sha),
        capabilities: None,
        refresh: if hard { Refresh::Hard } else { Refresh::Cached },
    };

    let rendered = engine.sources.render(request).await;
    let rendered = rendered.map_err(|cause| Failure::Render(app.metadata.name.clone(), cause))?;
    let objects: Vec<_> =
        rendered.sources.iter().flat_map(|source| source.manifests.objects()).collect();
    let files = provenance.folder(&hydrator.dry_source.path, &objects, &engine.hub.config())?;

    Ok((folder.clone(), files))
}

/// A project's own write credentials serve only a branch that no other project writes to.
async fn publish(
    engine: &Hydrator,
    branch: &Branch,
    contributors: &[Contributor],
    publication: &Publication,
) -> Result<String, Failure> {
    let ownership = engine.hub.ownership();
    let Some(first) =
        contributors.first().filter(|_| ownership.is_fresh() && ownership.owns(&branch.claim()))
    else {
        return Err(ApiError::Fenced.into());
    };

    let project = first.app.spec.project_name();
    let shared =
        contributors.iter().any(|contributor| contributor.app.spec.project_name() != project);
    let url = first.hydrator.target_repository();
    Ok(engine.sources.publish(url, if shared { "" } else { project }, publication).await?)
}

/// `judged` is the Application whose spec the stage is about.
async fn report(
    engine: &Hydrator,
    judged: &Application,
    dry_sha: &str,
    stage: &Stage,
) -> Result<(), ApiError> {
    let (store, name) = (engine.hub.applications(), judged.metadata.object_name());
    let current = store.get(&name).filter(|current| current.metadata.uid == judged.metadata.uid);
    let Some(patch) =
        current.and_then(|current| status::patch(judged, &current, dry_sha, stage, Time::now()))
    else {
        return Ok(());
    };

    match store.patch(&name, Patch::Merge(&patch), &WriteOptions::default()).await {
        Err(error) if !error.is_not_found() => Err(error),
        _ => Ok(()),
    }
}
