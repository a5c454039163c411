//! Where a plan starts: the Applications, sets, projects, clusters and settings of one revision.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use argosy_cluster::{ApiResource, Client, ListOptions};
use argosy_model::names::label::SECRET_TYPE;
use argosy_model::{AppProject, Application, ApplicationSet, GROUP, RepoKey};
use argosy_sources::{Snapshot, WorkingCopy};
use serde_json::Value;

use crate::documents::{Documents, objects_in};

pub(super) struct Definitions {
    pub files: Snapshot,
    pub documents: Documents,
    /// Files that seem to define Applications and do not parse, with the reason.
    pub unreadable: Vec<(PathBuf, String)>,
    /// The folders above the files that seem to, Helm templates included.
    pub defining_folders: BTreeSet<String>,
}

impl Definitions {
    pub fn read(
        copy: &WorkingCopy,
        revision: Option<&str>,
        given: &[PathBuf],
    ) -> anyhow::Result<Self> {
        let files = copy.snapshot(revision)?;
        let paths: BTreeSet<String> = files.files()?.into_iter().collect();
        let mut all = Self {
            files,
            documents: Documents::default(),
            unreadable: Vec::new(),
            defining_folders: BTreeSet::new(),
        };

        let mut given_paths = HashSet::new();
        for file in given {
            match path_in(copy, file) {
                Some(path) if paths.contains(&path) => {
                    all.add(file, &all.files.read(&path)?);
                    given_paths.insert(path);
                }
                // It belongs to the other revision. Clusters and settings still serve both.
                Some(_) if revision.is_some() => all.add_surroundings(file),
                _ if file.exists() => all.add(
                    file,
                    &std::fs::read(file)
                        .with_context(|| format!("could not read {}", file.display()))?,
                ),
                _ => {}
            }
        }

        let searching =
            all.unreadable.is_empty() && !all.documents.iter().any(|(_, object)| is_root(object));
        for path in paths.iter().filter(|path| is_manifest(path)) {
            let Ok(bytes) = all.files.read(path) else { continue };
            // UTF-16 has a zero beside each ASCII letter.
            let text = String::from_utf8_lossy(&bytes).replace('\0', "");
            let defines = text.contains("argoproj.io/v1alpha1")
                && ["Application", "AppProject"].iter().any(|kind| text.contains(kind));
            if defines {
                all.defining_folders.extend(
                    Path::new(path).ancestors().map(|folder| folder.to_string_lossy().into_owned()),
                );
            }
            let relevant = defines || text.contains(SECRET_TYPE) || text.contains("argocd-cm");
            if relevant && !given_paths.contains(path) && !is_template(path, &paths) {
                all.add_found(path, &bytes, searching && defines);
            }
        }

        Ok(all)
    }

    fn add(&mut self, file: &Path, bytes: &[u8]) {
        match objects_in(bytes) {
            Ok(objects) => self.documents.add(file, objects),
            Err(error) => self.unreadable.push((file.to_owned(), format!("{error:#}"))),
        }
    }

    /// Other files, such as Helm values and Kustomize patches, may mention these kinds too.
    fn add_found(&mut self, path: &str, bytes: &[u8], with_roots: bool) {
        match argosy_model::yaml::read_documents(bytes) {
            Ok(documents) => {
                let mut objects: Vec<_> =
                    documents.into_iter().flat_map(crate::documents::flattened).collect();
                objects.retain(|object| is_surrounding(object) || (with_roots && is_root(object)));
                self.documents.add(path, objects);
            }
            Err(error) if with_roots => self.unreadable.push((path.into(), error.to_string())),
            Err(_) => {}
        }
    }

    fn add_surroundings(&mut self, file: &Path) {
        let mut objects =
            std::fs::read(file).ok().and_then(|bytes| objects_in(&bytes).ok()).unwrap_or_default();
        objects.retain(is_surrounding);
        self.documents.add(file, objects);
    }

    /// Adds what is in the cluster. A file's version of the same object wins.
    pub fn add_beneath(&mut self, objects: &[Value]) {
        let own = std::mem::take(&mut self.documents);
        self.documents.add("the cluster", objects.to_vec());
        own.iter().for_each(|(file, object)| self.documents.add(file, vec![object.clone()]));
    }

    /// Whether it defines Applications, or seems to.
    pub fn has_roots(&self) -> bool {
        !self.unreadable.is_empty() || self.documents.iter().any(|(_, object)| is_root(object))
    }

    pub fn has_clusters(&self) -> bool {
        self.documents
            .of_kind("Secret")
            .any(|secret| secret["metadata"]["labels"][SECRET_TYPE] == "cluster")
    }

    /// The Git repositories that the definitions name.
    pub fn repositories(&self) -> Vec<RepoKey> {
        let (mut found, mut pending) =
            (Vec::new(), self.documents.iter().map(|(_, object)| object).collect::<Vec<_>>());
        while let Some(value) = pending.pop() {
            let url = value["repoURL"].as_str().filter(|_| value["chart"].is_null());
            found.extend(url.map(RepoKey::new));
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(serde_json::Map::values));
        }

        found
    }
}

/// A file that neither the disk nor a revision has is a typo.
pub(super) fn require_files(given: &[PathBuf], sides: [&Definitions; 2]) -> anyhow::Result<()> {
    for file in given {
        let was_read =
            |side: &&Definitions| side.documents.iter().any(|(origin, _)| origin == file);
        ensure!(file.exists() || sides.iter().any(was_read), "{} does not exist", file.display());
    }
    Ok(())
}

pub(super) fn is_root(object: &Value) -> bool {
    let ours = object["apiVersion"].as_str().is_some_and(|version| version.starts_with(GROUP));
    // A Kustomize patch has the kind and the name, but not the whole spec.
    ours && match object["kind"].as_str() {
        Some("Application") => !object["spec"]["destination"].is_null(),
        Some("ApplicationSet") => !object["spec"]["generators"].is_null(),
        _ => false,
    }
}

fn is_surrounding(object: &Value) -> bool {
    matches!(object["kind"].as_str(), Some("AppProject" | "ConfigMap" | "Secret"))
}

fn is_manifest(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| ["yaml", "yml", "json", "jsonnet"].contains(&ending))
}

fn is_template(path: &str, all: &BTreeSet<String>) -> bool {
    let in_chart = |(at, _)| all.contains(&format!("{}Chart.yaml", &path[..at]));
    path.match_indices("templates/").any(in_chart) || path.rsplit('.').next() == Some("jsonnet")
}

fn path_in(copy: &WorkingCopy, file: &Path) -> Option<String> {
    let absolute = file.canonicalize().or_else(|_| std::path::absolute(file)).ok()?;
    Some(absolute.strip_prefix(copy.root()).ok()?.to_str()?.to_owned())
}

pub(super) fn has_kubeconfig() -> bool {
    match std::env::var_os("KUBECONFIG") {
        Some(paths) => std::env::split_paths(&paths).any(|path| path.exists()),
        None => std::env::home_dir().is_some_and(|home| home.join(".kube/config").exists()),
    }
}

/// Three lists, and no write.
pub(super) async fn from_cluster(namespace: &str) -> anyhow::Result<Vec<Value>> {
    let client = Client::from_environment().await?;
    let list = async |resource: ApiResource, selector: &str| {
        client.list(&resource, namespace, &ListOptions::labelled(selector)).await
    };
    let (secrets, config_maps, projects) = tokio::try_join!(
        list(ApiResource::secrets(), SECRET_TYPE),
        list(ApiResource::config_maps(), ""),
        list(ApiResource::of::<AppProject>(), ""),
    )?;
    Ok([secrets, config_maps, projects].concat())
}

/// The sets, and the Applications that no set generates.
pub(super) async fn roots_in_cluster(namespace: &str) -> anyhow::Result<Vec<Value>> {
    let client = Client::from_environment().await?;
    let list = async |resource: ApiResource| {
        client.list(&resource, namespace, &ListOptions::default()).await
    };
    let (mut applications, sets) = tokio::try_join!(
        list(ApiResource::of::<Application>()),
        list(ApiResource::of::<ApplicationSet>())
    )?;

    applications.retain(|app| app["metadata"]["ownerReferences"][0]["kind"] != "ApplicationSet");
    Ok([applications, sets].concat())
}
