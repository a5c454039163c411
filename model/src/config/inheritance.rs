//! What a project gains from global projects, and from repositories and clusters scoped to it.

use std::sync::Arc;

use serde::Deserialize;

use super::{Cluster, Config};
use crate::{
    AppProject, AppProjectSpec, ApplicationDestination, LabelSelector, Unreadable, glob, yaml,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProjectError {
    #[error("project {0} does not exist")]
    Missing(String),
    #[error("the rules of project {project} are not known: {cause}")]
    Unreadable { project: String, cause: Unreadable },
}

/// An entry of `globalProjects` in `argocd-cm`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct GlobalProject {
    project_name: String,
    #[serde(default)]
    label_selector: LabelSelector,
}

pub(super) fn parse_global_projects(text: &str) -> Result<Vec<GlobalProject>, String> {
    let globals: Vec<GlobalProject> = yaml::read(text).map_err(|error| error.to_string())?;
    let valid = globals.iter().try_for_each(|global| global.label_selector.validate());
    valid.map(|()| globals).map_err(|error| error.to_string())
}

impl Config {
    /// The rules that hold for a project's Applications. There are none while `globalProjects`
    /// cannot be read, because a typo there would otherwise lift every inherited denial and window.
    pub fn effective_project(
        &self,
        project: &AppProject,
        all: &[Arc<AppProject>],
    ) -> Result<AppProject, ProjectError> {
        let name = &project.metadata.name;
        if let Err(cause) = self.global_projects.as_ref().map_err(Clone::clone) {
            return Err(ProjectError::Unreadable { project: name.clone(), cause });
        }

        let mut effective = project.clone();
        let repositories = self.repositories().iter().filter(|each| each.project == *name);
        effective.spec.source_repos.extend(repositories.map(|each| literal(&each.url)));
        let clusters = self.clusters().iter().filter(|each| each.project == *name);
        effective.spec.destinations.extend(clusters.flat_map(|each| destinations_in(each)));
        for global in self.global_projects_of(project, all) {
            inherit(&mut effective.spec, global.spec.clone());
        }
        Ok(effective)
    }

    /// The global projects whose selectors match the project.
    pub fn global_projects_of<'a>(
        &self,
        project: &AppProject,
        all: &'a [Arc<AppProject>],
    ) -> Vec<&'a Arc<AppProject>> {
        self.global_project_names(project)
            .filter_map(|name| all.iter().find(|each| each.metadata.name == name))
            .collect()
    }

    pub fn global_project_names(&self, project: &AppProject) -> impl Iterator<Item = &str> {
        self.global_projects
            .iter()
            .flatten()
            .filter(|global| global.project_name != project.metadata.name)
            .filter(|global| global.label_selector.matches(&project.metadata.labels))
            .map(|global| global.project_name.as_str())
    }
}

/// Whoever may add a scoped Secret must not widen the project by putting a pattern in it.
fn literal(text: &str) -> String {
    let guard = if text.trim_start().starts_with('!') { "\\" } else { "" };
    format!("{guard}{}", glob::escape(text.trim()))
}

fn destinations_in(cluster: &Cluster) -> Vec<ApplicationDestination> {
    let destination = |namespace| ApplicationDestination {
        server: literal(&cluster.server),
        name: String::new(),
        namespace,
    };

    match cluster.namespaces.as_slice() {
        [] => vec![destination("*".to_owned())],
        namespaces => namespaces.iter().map(|name| destination(literal(name))).collect(),
    }
}

fn inherit(spec: &mut AppProjectSpec, global: AppProjectSpec) {
    spec.source_repos.extend(global.source_repos);
    spec.destinations.extend(global.destinations);
    spec.cluster_resource_whitelist.extend(global.cluster_resource_whitelist);
    spec.cluster_resource_blacklist.extend(global.cluster_resource_blacklist);
    spec.namespace_resource_blacklist.extend(global.namespace_resource_blacklist);
    spec.sync_windows.extend(global.sync_windows);

    if let Some(kinds) = global.namespace_resource_whitelist.filter(|kinds| !kinds.is_empty()) {
        spec.namespace_resource_whitelist.get_or_insert_default().extend(kinds);
    }
}
