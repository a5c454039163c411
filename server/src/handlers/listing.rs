//! Filters and lists for the watched resources.

use std::sync::Arc;

use argosy_cluster::Store;
use argosy_model::{LabelSelector, Resource};
use serde_json::{Map, Value};

use super::edit::InProject;
use crate::api::{Call, List};
use crate::error::{Code, Outcome};
use crate::messages::Whole;

pub(super) struct Filter {
    pub name: String,
    namespace: String,
    projects: Vec<String>,
    selector: LabelSelector,
}

impl Filter {
    /// What is empty matches all.
    pub fn new(namespace: &str, name: &str, projects: &[String], selector: &str) -> Outcome<Self> {
        Ok(Self {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            projects: projects.iter().filter(|project| !project.is_empty()).cloned().collect(),
            selector: LabelSelector::parse(selector)
                .map_err(|error| Code::InvalidArgument.caused_by(&error))?,
        })
    }

    /// In a watch, a name alone means the control namespace.
    pub fn for_watch(mut self, call: &Call) -> Self {
        if !self.name.is_empty() && self.namespace.is_empty() {
            call.hub().namespace().clone_into(&mut self.namespace);
        }
        self
    }

    pub fn matches(&self, object: &impl InProject) -> bool {
        let metadata = object.metadata();
        (self.name.is_empty() || self.name == metadata.name)
            && (self.namespace.is_empty() || self.namespace == metadata.namespace)
            && (self.projects.is_empty()
                || self.projects.iter().any(|name| name == object.project()))
            && self.selector.matches(&metadata.labels)
    }
}

pub(super) fn sorted<T: Resource>(store: &Store<T>, keep: &dyn Fn(&T) -> bool) -> Vec<Arc<T>> {
    let mut objects = store.list();
    objects.retain(|object| keep(object));
    objects.sort_unstable_by(|a, b| {
        let (a, b) = (a.metadata(), b.metadata());
        (&a.name, &a.namespace).cmp(&(&b.name, &b.namespace))
    });
    objects
}

/// `fields` is a list of dotted paths to keep, or after a `-`, to leave out.
pub(super) fn reply<T: Resource>(objects: Vec<Arc<T>>, fields: &str) -> List<Whole<T>> {
    let newest = objects.iter().map(|object| version(&**object)).max().unwrap_or_default();
    let projection = Projection::parse(fields);
    let items = objects.into_iter().map(move |object| projection.apply(object.to_value()));
    List::at_version(newest, items)
}

pub(super) fn version(object: &impl Resource) -> u64 {
    object.metadata().resource_version.parse().unwrap_or_default()
}

struct Projection {
    paths: Vec<String>,
    keeps: bool,
}

impl Projection {
    fn parse(fields: &str) -> Self {
        let paths = fields
            .trim_start_matches('-')
            .split(',')
            .filter_map(|path| path.strip_prefix("items."));
        let paths: Vec<_> = paths.map(str::to_owned).collect();
        Self { keeps: !fields.starts_with('-') && !paths.is_empty(), paths }
    }

    fn apply(&self, mut item: Value) -> Value {
        if let Some(fields) = item.as_object_mut() {
            project(fields, &self.paths.iter().map(String::as_str).collect::<Vec<_>>(), self.keeps);
        }
        item
    }
}

fn project(fields: &mut Map<String, Value>, paths: &[&str], keeps: bool) {
    fields.retain(|name, value| {
        let inner: Vec<_> = paths
            .iter()
            .filter_map(|path| path.strip_prefix(name.as_str())?.strip_prefix('.'))
            .collect();
        match value.as_object_mut() {
            _ if paths.contains(&name.as_str()) => keeps,
            Some(fields) if !inner.is_empty() => {
                project(fields, &inner, keeps);
                true
            }
            _ => !keeps,
        }
    });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_are_kept_or_left_out() {
        let item = json!({"metadata": {"name": "a", "uid": "1"}, "spec": {"project": "p"}});
        for (fields, expected) in [
            ("", item.clone()),
            ("items.metadata.name,metadata.resourceVersion", json!({"metadata": {"name": "a"}})),
            ("-items.spec,items.metadata.uid", json!({"metadata": {"name": "a"}})),
        ] {
            assert_eq!(Projection::parse(fields).apply(item.clone()), expected, "{fields}");
        }
    }
}
