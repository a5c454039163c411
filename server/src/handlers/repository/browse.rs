//! What is in a repository, for choosing an Application's source.

use std::collections::{BTreeMap, BTreeSet};

use argosy_model::{AppProject, Application, HelmParameter, yaml};
use argosy_sources::{Refresh, RenderRequest};
use serde_json::Value;

use super::RepositoryKind;
use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::json::Fields;
use crate::messages::{
    Address, AppInfo, HelmAppSpec, HelmChart, HelmChartsResponse, KustomizeAppSpec,
    NamesRepository, Refs, RepoAppDetailsQuery, RepoAppDetailsResponse, RepoAppsQuery,
    RepoAppsResponse, RepoQuery,
};
use crate::rbac::APPLICATIONS;

/// The URL and project that the access rule judged.
fn location(call: &Call, address: Address<'_>) -> Outcome<(String, String)> {
    if let Some(entry) = RepositoryKind::Repositories.find(call, address)? {
        return Ok((entry.text("url").to_owned(), entry.text("project").to_owned()));
    }

    // A project's role reaches any URL under `project/`, so the project must permit this one.
    let Address { url, project } = address;
    let is_permitted =
        project.is_empty() || call.hub().project(project).is_ok_and(|it| it.permits_repo(url));
    is_permitted.then(|| (url.to_owned(), project.to_owned())).ok_or_else(CallError::denied)
}

pub async fn refs(call: Call, query: RepoQuery) -> Outcome<Refs> {
    let (url, project) = location(&call, query.address())?;
    let refs = call.api.backend().sources.refs(&url, &project).await?;
    Ok(Refs { branches: refs.branches, tags: refs.tags })
}

/// The folders that hold a chart or a kustomization.
pub async fn applications(call: Call, query: RepoAppsQuery) -> Outcome<RepoAppsResponse> {
    let (url, project) = location(&call, query.address())?;
    let sources = &call.api.backend().sources;
    let snapshot = sources.snapshot(&url, &query.revision, &project, Refresh::Normal).await?;
    let files = tokio::task::spawn_blocking(move || snapshot.files()).await??;

    let found: BTreeMap<_, _> = files.iter().filter_map(|path| application_at(path)).collect();
    let items =
        found.into_iter().map(|(path, kind)| AppInfo { kind: kind.into(), path: path.into() });
    Ok(RepoAppsResponse { items: items.collect() })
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

pub async fn oci_tags(call: Call, query: RepoQuery) -> Outcome<Refs> {
    let (url, project) = location(&call, query.address())?;
    Ok(Refs {
        branches: Vec::new(),
        tags: call.api.backend().sources.oci_tags(&url, &project).await?,
    })
}

pub async fn charts(call: Call, query: RepoQuery) -> Outcome<HelmChartsResponse> {
    let (url, project) = location(&call, query.address())?;
    let charts = call.api.backend().sources.charts(&url, &project).await?;
    Ok(HelmChartsResponse {
        items: charts.into_iter().map(|(name, versions)| HelmChart { name, versions }).collect(),
    })
}

/// It shows files' content, so it needs the right to an Application that could deploy them.
pub async fn details(call: Call, query: RepoAppDetailsQuery) -> Outcome<RepoAppDetailsResponse> {
    let RepoAppDetailsQuery { source, app_name, app_project } = &query;
    let (namespace, name) = app_name.split_once('/').unwrap_or((call.hub().namespace(), app_name));
    let existing = call.hub().applications().get(&call.object_name(namespace, name));
    let is_its_own = existing.is_some_and(|app| {
        app.spec.project_name() == app_project && app.spec.dry_sources().contains(source)
    });

    let rights = call.rights();
    rights.require(
        APPLICATIONS,
        if is_its_own { "get" } else { "create" },
        &rights.object_named(app_project, namespace, name),
    )?;
    let project = call.hub().project(app_project).ok().filter(|it| it.permits_source(source));
    let project = project
        .ok_or_else(|| CallError::denied().during("the project does not permit the repository"))?;

    let snapshot =
        call.api.backend().sources.files_of(source, &source.target_revision, app_project).await?;
    let folder = if source.chart.is_empty() { source.path.clone() } else { ".".to_owned() };
    let chosen = source.helm.as_ref().map(|helm| helm.value_files.clone()).unwrap_or_default();
    let mut details = tokio::task::spawn_blocking(move || {
        details_of(&snapshot, folder.trim_matches('/'), &chosen)
    })
    .await??;

    if let Some(kustomize) = &mut details.kustomize {
        let mut app = Application::default();
        name.clone_into(&mut app.metadata.name);
        app.spec.project.clone_from(app_project);
        app.spec.source = Some(source.clone());

        kustomize.images = rendered_images(&call, &app, &project).await?;
    }

    Ok(details)
}

async fn rendered_images(
    call: &Call,
    app: &Application,
    project: &AppProject,
) -> Outcome<Vec<String>> {
    let request = RenderRequest { project: Some(project), ..RenderRequest::of(app) };
    let rendered = call.api.backend().sources.render(request).await?;

    let objects = rendered.sources.iter().flat_map(|source| source.manifests.objects());
    let images: BTreeSet<_> = objects.flat_map(|it| argosy_reconciler::images(&it)).collect();
    Ok(images.into_iter().collect())
}

fn details_of(
    snapshot: &argosy_sources::Snapshot,
    folder: &str,
    chosen_value_files: &[String],
) -> Outcome<RepoAppDetailsResponse> {
    let text = |name: &str| {
        snapshot
            .read(&format!("{folder}/{name}"))
            .ok()
            .map(|it| String::from_utf8_lossy(&it).into_owned())
    };
    let parsed = |text: &str| yaml::read_value(text).unwrap_or_default();

    if let Some(chart) = text("Chart.yaml") {
        let values = text("values.yaml").unwrap_or_default();
        let prefix = if matches!(folder, "" | ".") { String::new() } else { format!("{folder}/") };
        let files = snapshot.files()?;
        let own = files
            .iter()
            .filter_map(|path| path.strip_prefix(&prefix))
            .filter(|name| !name.starts_with("charts/"));
        let value_files = own
            .filter(|name| argosy_model::glob::matches("*values*.{yaml,yml}", name))
            .map(str::to_owned)
            .collect();

        let layers =
            [values.clone()].into_iter().chain(chosen_value_files.iter().filter_map(|it| text(it)));
        let by_name: BTreeMap<_, _> = layers
            .flat_map(|layer| parameters("", &parsed(&layer)))
            .map(|parameter| (parameter.name.clone(), parameter))
            .collect();

        let (name, parameters) =
            (parsed(&chart).text("name").to_owned(), by_name.into_values().collect());
        let helm = Some(HelmAppSpec { name, value_files, parameters, values });
        return Ok(RepoAppDetailsResponse { kind: "Helm".into(), helm, kustomize: None });
    }

    let kustomization =
        ["kustomization.yaml", "kustomization.yml", "Kustomization"].into_iter().find_map(text);
    let kustomize = kustomization.map(|_| KustomizeAppSpec::default());
    Ok(RepoAppDetailsResponse {
        kind: if kustomize.is_some() { "Kustomize" } else { "Directory" }.into(),
        helm: None,
        kustomize,
    })
}

/// Each value under the name by which `--set` would change it.
fn parameters(path: &str, value: &Value) -> Vec<HelmParameter> {
    match value {
        Value::Object(map) => map
            .iter()
            .flat_map(|(key, it)| parameters(format!("{path}.{key}").trim_start_matches('.'), it))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, it)| parameters(&format!("{path}[{index}]"), it))
            .collect(),
        Value::Null => Vec::new(),
        scalar => {
            let value = scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
            vec![HelmParameter { name: path.to_owned(), value, force_string: false }]
        }
    }
}
