//! One test's Application, repository and destination namespace, which share a name.

use std::path::Path;

use serde_json::Value;

use crate::manifests::{app_spec, manual_app_spec, merged};
use crate::{Content, Repo, Want, World};

/// When it is dropped, the sets and Applications whose names start with `name` are deleted.
pub struct Case<'a> {
    pub name: String,
    pub repo: Repo,
    pub world: &'a World,
}

impl Case<'_> {
    /// Commits the objects, and creates an automated Application with `spec` merged into its own.
    #[track_caller]
    pub fn automated(&self, objects: Value, spec: Value) -> String {
        self.create(objects, merged(app_spec(&self.repo, &self.name), spec))
    }

    #[track_caller]
    pub fn manual(&self, objects: Value, spec: Value) -> String {
        self.create(objects, merged(manual_app_spec(&self.repo, &self.name), spec))
    }

    /// An automated Application, once its first sync has succeeded.
    #[track_caller]
    pub fn deployed(&self, objects: Value, spec: Value) -> Value {
        let revision = self.automated(objects, spec);
        self.wait_for(Want::synced_to(&revision).phase("Succeeded"))
    }

    /// Replaces the objects in Git.
    #[track_caller]
    pub fn push(&self, objects: Value) -> String {
        self.push_files([(FILE, objects)])
    }

    #[track_caller]
    pub fn push_files<P: AsRef<Path>, C: Into<Content>>(
        &self,
        files: impl IntoIterator<Item = (P, C)>,
    ) -> String {
        self.world.push(&self.repo, files)
    }

    #[track_caller]
    pub fn wait_for(&self, want: Want) -> Value {
        self.world.wait_for(&self.name, want)
    }

    /// Syncs, and returns `status.operationState`.
    #[track_caller]
    pub fn sync(&self, options: Value) -> Value {
        self.world.sync(&self.name, options)
    }

    #[track_caller]
    pub fn app(&self) -> Value {
        self.world.app(&self.name)
    }

    /// An object in the hub's namespace of this name, or null.
    #[track_caller]
    pub fn live(&self, kind: &str, name: &str) -> Value {
        self.world.hub.get(kind, name, &self.name)
    }

    #[track_caller]
    pub fn names(&self, kind: &str) -> Vec<String> {
        self.world.hub.names(kind, &self.name, "")
    }

    /// A change made by hand.
    #[track_caller]
    pub fn edit(&self, kind: &str, name: &str, patch: Value) {
        self.world.hub.patch(kind, name, &self.name, patch);
    }

    /// The names of the objects that the operator has written there, in order, without repeats in a row.
    pub fn written(&self) -> Vec<String> {
        let mut writes = self.world.writes();
        writes.sort_by(|a, b| a.received.cmp(&b.received));
        let here = writes
            .into_iter()
            .filter(|write| write.namespace == self.name && write.resource != "namespaces");
        let mut names: Vec<_> = here.map(|write| write.name).collect();
        names.dedup();
        names
    }

    #[track_caller]
    fn create(&self, objects: Value, spec: Value) -> String {
        let revision = self.repo.commit([(FILE, objects)]);
        self.world.create("Application", &self.name, spec);
        revision
    }
}

const FILE: &str = "all.yaml";

impl Drop for Case<'_> {
    fn drop(&mut self) {
        let World { hub, namespace, .. } = self.world;
        for kind in ["ApplicationSet", "Application"] {
            let objects = hub.try_list(kind, namespace, "").unwrap_or_default();
            let names = objects.iter().filter_map(|object| object["metadata"]["name"].as_str());
            for name in names.filter(|name| name.starts_with(&self.name)) {
                hub.try_delete(kind, name, namespace).ok();
            }
        }
    }
}
