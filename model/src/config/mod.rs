//! Settings and credentials: one immutable snapshot of the control namespace.

mod cluster;
mod inheritance;
mod objects;
mod repository;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use self::{cluster::Clusters, inheritance::GlobalProject, repository::Repositories};
pub use self::{
    cluster::{
        AwsAuthConfig, Cluster, ClusterConfig, DestinationError, ExecProviderConfig,
        IN_CLUSTER_NAME, IN_CLUSTER_SERVER, TlsClientConfig,
    },
    inheritance::ProjectError,
    objects::{ConfigMap, Secret, Sensitive},
    repository::{Repository, ServicePrincipal},
};
use crate::names::label;
use crate::{ApplicationDestination, Unreadable, duration};

const DEFAULT_POLL_INTERVAL: Duration = Duration::from_mins(2);
static NO_SETTINGS: BTreeMap<String, String> = BTreeMap::new();

/// The control namespace's ConfigMaps and Secrets, and the clusters and repositories in them.
/// A missing object means defaults.
#[derive(Debug)]
pub struct Config {
    namespace: String,
    maps: BTreeMap<String, Arc<ConfigMap>>,
    secrets: BTreeMap<String, Arc<Secret>>,
    clusters: Clusters,
    readable: Repositories,
    writable: Repositories,
    global_projects: Result<Vec<GlobalProject>, Unreadable>,
    poll_interval: Duration,
    problems: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self::new("argocd", [], [])
    }
}

impl Config {
    pub fn new(
        namespace: impl Into<String>,
        config_maps: impl IntoIterator<Item = Arc<ConfigMap>>,
        secrets: impl IntoIterator<Item = Arc<Secret>>,
    ) -> Self {
        let config_maps = config_maps.into_iter().map(|each| (each.metadata.name.clone(), each));
        let secrets = secrets.into_iter().map(|each| (each.metadata.name.clone(), each));
        Self::read(namespace.into(), config_maps.collect(), secrets.collect())
    }

    fn read(
        namespace: String,
        config_maps: BTreeMap<String, Arc<ConfigMap>>,
        secrets: BTreeMap<String, Arc<Secret>>,
    ) -> Self {
        let settings = config_maps.get("argocd-cm").map_or(&NO_SETTINGS, |map| &map.data);
        let mut reader = Reader { settings, secrets: &secrets, problems: Vec::new() };
        let poll_interval = reader.setting("timeout.reconciliation", |text| {
            duration::parse(text).map_err(|error| error.to_string())
        });
        let global_projects = reader.setting("globalProjects", inheritance::parse_global_projects);

        Self {
            namespace,
            clusters: reader.clusters(),
            readable: reader.repositories("repository", "repo-creds"),
            writable: reader.repositories("repository-write", "repo-write-creds"),
            global_projects: global_projects.map(Option::unwrap_or_default),
            poll_interval: poll_interval.ok().flatten().unwrap_or(DEFAULT_POLL_INTERVAL),
            problems: reader.problems,
            maps: config_maps,
            secrets,
        }
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn config_map(&self, name: &str) -> Option<&Arc<ConfigMap>> {
        self.maps.get(name)
    }

    pub fn config_maps(&self) -> impl Iterator<Item = &Arc<ConfigMap>> {
        self.maps.values()
    }

    pub fn secret(&self, name: &str) -> Option<&Arc<Secret>> {
        self.secrets.get(name)
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Arc<Secret>> {
        self.secrets.values()
    }

    /// Everything in `argocd-cm`.
    pub fn settings(&self) -> &BTreeMap<String, String> {
        self.config_map("argocd-cm").map_or(&NO_SETTINGS, |map| &map.data)
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings().get(key).map(String::as_str)
    }

    /// A key that is true or false. The caller must say what a typo in it means.
    pub fn switch(&self, key: &str, default: bool) -> Result<bool, Unreadable> {
        Ok(read_setting(self.settings(), key, parse_switch)?.unwrap_or(default))
    }

    /// A switch that allows something. A typo allows nothing.
    pub fn allows(&self, key: &str, default: bool) -> bool {
        self.switch(key, default).unwrap_or(false)
    }

    /// A switch that restricts something. A typo does not lift the restriction.
    pub fn requires(&self, key: &str, default: bool) -> bool {
        self.switch(key, default).unwrap_or(true)
    }

    /// `None` when polling is off.
    pub fn poll_interval(&self) -> Option<Duration> {
        Some(self.poll_interval).filter(|interval| !interval.is_zero())
    }

    /// Looks up `$key` in `argocd-secret`, and `$name:key` in a Secret that is labelled as part of
    /// Argo CD. Other text, and a reference to nothing, comes back as it is.
    pub fn expand_secret(&self, text: &str) -> String {
        self.referenced_secret(text).unwrap_or(text).to_owned()
    }

    /// As [`Config::expand_secret`], but `None` unless the text is a reference that resolves.
    pub fn referenced_secret(&self, text: &str) -> Option<&str> {
        let reference = text.trim().strip_prefix('$')?;
        let value = match reference.split_once(':') {
            None => self.secret("argocd-secret")?.get(reference),
            Some((name, key)) => self
                .secret(name)
                .filter(|secret| secret.metadata.label(label::PART_OF) == Some("argocd"))?
                .get(key),
        };
        value.map(str::trim)
    }

    /// In the order of their Secrets' names, then `in-cluster` unless disabled or overridden.
    pub fn clusters(&self) -> &[Arc<Cluster>] {
        &self.clusters.all
    }

    pub fn cluster_for(
        &self,
        to: &ApplicationDestination,
    ) -> Result<Arc<Cluster>, DestinationError> {
        self.clusters.resolve(to)
    }

    pub fn repositories(&self) -> &[Arc<Repository>] {
        &self.readable.listed
    }

    pub fn credential_templates(&self) -> &[Arc<Repository>] {
        &self.readable.templates
    }

    /// How a project reaches a repository: by its Secret (the project's own before a shared one),
    /// else by the longest template that covers it, else anonymously.
    pub fn repository(&self, url: &str, project: &str) -> Repository {
        self.readable.find(url, project).unwrap_or_else(|| Repository::anonymous(url))
    }

    /// The credentials for pushing, which are kept apart from those for reading.
    pub fn write_repository(&self, url: &str, project: &str) -> Option<Repository> {
        self.writable.find(url, project)
    }

    /// Secrets and settings that could not be read. No message holds a credential.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }
}

fn read_setting<T>(
    settings: &BTreeMap<String, String>,
    key: &str,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>, Unreadable> {
    let text = settings.get(key).filter(|text| !text.trim().is_empty());
    let parsed = text.map(|text| parse(text)).transpose();
    parsed.map_err(|why| Unreadable::new(format!("{key} in argocd-cm"), why))
}

fn parse_switch(text: &str) -> Result<bool, String> {
    objects::parse_flag(text).ok_or_else(|| "it must be true or false".to_owned())
}

/// Reads what it can and notes the rest, so that one bad entry spoils nothing else.
struct Reader<'a> {
    settings: &'a BTreeMap<String, String>,
    secrets: &'a BTreeMap<String, Arc<Secret>>,
    problems: Vec<String>,
}

impl<'a> Reader<'a> {
    fn setting<T>(
        &mut self,
        key: &str,
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Unreadable> {
        read_setting(self.settings, key, parse)
            .inspect_err(|unreadable| self.problems.push(unreadable.to_string()))
    }

    fn secrets(&self, kind: &'a str) -> impl Iterator<Item = &'a Arc<Secret>> + use<'a> {
        self.secrets.values().filter(move |secret| secret.secret_type() == Some(kind))
    }

    fn clusters(&mut self) -> Clusters {
        let clusters: Vec<_> =
            self.secrets("cluster").map(|each| Cluster::from_secret(each)).collect();
        let problems = clusters.iter().filter_map(|cluster| cluster.problem.as_ref());
        self.problems.extend(problems.map(ToString::to_string));

        Clusters::new(clusters, &self.setting("cluster.inClusterEnabled", parse_switch))
    }

    fn repositories(&mut self, listed: &'a str, templates: &'a str) -> Repositories {
        Repositories::new(self.of_kind(listed), self.of_kind(templates))
    }

    fn of_kind(&mut self, kind: &'a str) -> Vec<Arc<Repository>> {
        let mut found = Vec::new();
        for secret in self.secrets(kind) {
            let repository = Repository::from_secret(secret).unwrap_or_else(|why| {
                let problem =
                    Unreadable::new(format!("{kind} Secret {}", secret.metadata.name), why);
                self.problems.push(problem.to_string());
                Repository::unreadable(secret, problem)
            });

            if !repository.url.is_empty() {
                found.push(Arc::new(repository));
            }
        }

        found
    }
}

#[cfg(test)]
mod tests;
