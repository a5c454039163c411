//! Refuses an Application that could never sync, before it is stored.

use std::sync::Arc;
use std::time::Duration;

use argosy_model::{
    AppProject, Application, ApplicationSource, ApplicationSpec, Cluster, error_chain,
};
use argosy_sources::{Capabilities, Refresh, RenderRequest};

use super::{cluster_of, project_of};
use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::names::without_password;

const DISCOVERY_DEADLINE: Duration = Duration::from_secs(10);

/// Removes the empty settings that clients send, which would otherwise choose a renderer.
pub(super) fn normalize(spec: &mut ApplicationSpec) {
    fn drop_empty<T: Default + PartialEq>(setting: &mut Option<T>) {
        setting.take_if(|setting| *setting == T::default());
    }
    spec.project = spec.project_name().to_owned();
    drop_empty(&mut spec.sync_policy);
    drop_empty(&mut spec.source);

    if spec.has_multiple_sources() {
        spec.source = None;
    }

    for source in spec.source.iter_mut().chain(&mut spec.sources) {
        drop_empty(&mut source.helm);
        drop_empty(&mut source.kustomize);
        drop_empty(&mut source.directory);
    }
}

pub(super) async fn check(call: &Call, app: &Application, render: bool) -> Outcome<()> {
    let project = project_of(call, app)?;
    let invalid = |problem: &str| {
        CallError::invalid(format!(
            "application spec for {} is invalid: {problem}",
            app.metadata.name
        ))
    };

    let cluster = cluster_of(call, app).map_err(|error| invalid(&error.message))?;
    let sources = app.spec.dry_sources();
    let problems = problems(&sources, &app.spec.destination.namespace, &project, &cluster);
    if !problems.is_empty() {
        return Err(invalid(&problems.join("; ")));
    }

    if render {
        let request = RenderRequest {
            app,
            instance_name: &app.instance_name(call.hub().namespace()),
            project: Some(&project),
            sources: &sources,
            revisions: &[],
            capabilities: capabilities(call, &cluster).await,
            refresh: Refresh::Normal,
        };
        call.api
            .backend()
            .sources
            .render(request)
            .await
            .map_err(|error| invalid(&error_chain(&error)))?;
    }

    Ok(())
}

pub(super) fn problems(
    sources: &[ApplicationSource],
    namespace: &str,
    project: &AppProject,
    cluster: &Cluster,
) -> Vec<String> {
    let name = &project.metadata.name;
    let mut problems = Vec::new();
    if sources.is_empty() {
        problems.push("it has no source".to_owned());
    }

    for (index, source) in sources.iter().enumerate() {
        let url = without_password(&source.repo_url);
        if let Some(omission) = source.omission() {
            problems.push(omission);
        } else if !project.permits_source(source) {
            problems.push(format!("application repo {url} is not permitted in project '{name}'"));
        }
        if !source.name.is_empty()
            && sources.iter().take(index).any(|other| other.name == source.name)
        {
            problems.push(format!("two sources are named {}", source.name));
        }
    }

    if !project.permits_destination(cluster, namespace) {
        let server = &cluster.server;
        problems.push(format!("destination server '{server}' and namespace '{namespace}' are not permitted in project '{name}'"));
    }
    problems
}

/// A cluster that is down for now does not keep an Application from being stored.
async fn capabilities(call: &Call, cluster: &Arc<Cluster>) -> Option<Arc<Capabilities>> {
    let connection = call.hub().connection(cluster).ok()?;
    let discovery =
        tokio::time::timeout(DISCOVERY_DEADLINE, connection.discovery()).await.ok()?.ok()?;
    Some(Arc::new(Capabilities::new(
        discovery.server_version().to_owned(),
        discovery.api_versions(),
    )))
}
