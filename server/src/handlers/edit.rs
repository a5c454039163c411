//! Changes a watched resource without overwriting what the caller has not seen.

use std::sync::Arc;

use argosy_cluster::{Patch, Store, WriteOptions};
use argosy_model::{AppProject, Application, ApplicationSet, ObjectMeta, Resource};
use serde_json::{Value, json};

use crate::error::{Code, Outcome};
use crate::json::to_json;
use crate::stored::ATTEMPTS;

/// JSON pointers and their new values. A merge patch could not write the nulls of Helm values.
pub(super) type Changes = Vec<(&'static str, Value)>;

pub(super) trait InProject: Resource {
    fn project(&self) -> &str;
}

impl InProject for Application {
    fn project(&self) -> &str {
        self.spec.project_name()
    }
}

impl InProject for ApplicationSet {
    fn project(&self) -> &str {
        self.spec.template.spec.project_name()
    }
}

impl InProject for AppProject {
    fn project(&self) -> &str {
        &self.metadata.name
    }
}

/// Writes what `decide` says, and asks it again if the object has changed meanwhile.
///
/// A refusal, too, is checked against the API server: the watch may be behind.
pub(super) async fn modify<T: InProject>(
    store: &Store<T>,
    granted: &Arc<T>,
    decide: &(dyn Fn(&T) -> Outcome<Changes> + Sync),
) -> Outcome<Arc<T>> {
    let name = granted.metadata().object_name();
    let (mut current, mut fresh) = (Arc::clone(granted), false);
    for _ in 0..ATTEMPTS {
        match decide(&current) {
            Err(error) if fresh => return Err(error),
            Err(_) => {}
            Ok(changes) if changes.is_empty() => return Ok(current),
            Ok(changes) => {
                let patch = guarded_patch(current.metadata(), changes);
                match store.patch(&name, Patch::Json(&patch), &WriteOptions::default()).await {
                    Err(error) if error.is_conflict() => {}
                    written => return Ok(written?),
                }
            }
        }
        // The caller's right was judged for this very object, in this project.
        let same = |now: &Arc<T>| {
            now.metadata().uid == granted.metadata().uid && now.project() == granted.project()
        };
        let replaced = || Code::Aborted.because(format!("{name} was deleted or moved meanwhile"));
        (current, fresh) = (store.fetch(&name).await?.filter(same).ok_or_else(replaced)?, true);
    }

    Err(Code::Aborted.because(format!("{name} keeps changing; try again")))
}

fn guarded_patch(seen: &ObjectMeta, changes: Changes) -> Value {
    let guard = ("/metadata/resourceVersion", seen.resource_version.as_str().into());
    let changes = [guard].into_iter().chain(changes);
    let steps = changes.map(|(path, value)| json!({"op": "add", "path": path, "value": value}));
    argosy_model::patch::keeping_unknown(&seen.unknown_fields, steps.collect())
}

/// What turns the parts of an object that clients write into those of `wanted`.
pub(super) fn differences<T: Resource>(current: &T, wanted: &T) -> Changes {
    let (current, wanted) = (current.to_value(), wanted.to_value());
    let parts = ["/spec", "/metadata/labels", "/metadata/annotations", "/metadata/finalizers"];
    let changed = parts.into_iter().filter(|part| current.pointer(part) != wanted.pointer(part));
    changed.map(|part| (part, to_json(&wanted.pointer(part)))).collect()
}

/// An upsert adds to the labels, annotations and finalizers that are there.
pub(super) fn upserted(current: &ObjectMeta, wanted: &ObjectMeta) -> ObjectMeta {
    let mut merged = current.clone();
    merged.labels.extend(wanted.labels.clone());
    merged.annotations.extend(wanted.annotations.clone());
    let added = wanted.finalizers.iter().filter(|name| !current.finalizers.contains(name));
    merged.finalizers.extend(added.cloned());
    merged
}

/// The metadata of a new object: only what a client may choose.
pub(super) fn fresh_metadata(given: ObjectMeta, namespace: &str) -> ObjectMeta {
    let ObjectMeta { name, labels, annotations, finalizers, .. } = given;
    let namespace = if given.namespace.is_empty() { namespace.to_owned() } else { given.namespace };
    ObjectMeta { name, namespace, labels, annotations, finalizers, ..ObjectMeta::default() }
}

pub(super) fn needs_upsert(kind: &str) -> crate::error::CallError {
    let problem = format!("existing {kind} spec is different, use upsert flag to force update");
    Code::InvalidArgument.because(problem)
}
