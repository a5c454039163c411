//! Reading and editing the common parts of untyped Kubernetes objects.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value};

pub trait Object {
    /// A top-level text field, or "".
    fn text(&self, field: &str) -> &str;
    /// A text field of the metadata, or "".
    fn meta(&self, field: &str) -> &str;
    fn annotation(&self, key: &str) -> Option<&str>;
    /// The entries of a comma-separated annotation.
    fn annotation_list(&self, key: &str) -> impl Iterator<Item = &str>;
    fn finalizers(&self) -> impl Iterator<Item = &str>;
    fn group(&self) -> &str;
    fn version(&self) -> &str;
    /// The map in this field, which is made one if it is anything else.
    fn child(&mut self, field: &str) -> &mut Value;
    fn set(&mut self, field: &str, value: impl Into<Value>);
    fn unset(&mut self, field: &str) -> Option<Value>;
    fn annotate(&mut self, key: &str, value: &str);
}

impl Object for Value {
    fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_default()
    }

    fn meta(&self, field: &str) -> &str {
        self["metadata"].text(field)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self["metadata"]["annotations"][key].as_str()
    }

    fn annotation_list(&self, key: &str) -> impl Iterator<Item = &str> {
        let entries = self.annotation(key).unwrap_or_default().split(',');
        entries.map(str::trim).filter(|entry| !entry.is_empty())
    }

    fn finalizers(&self) -> impl Iterator<Item = &str> {
        items(&self["metadata"]["finalizers"]).iter().filter_map(Value::as_str)
    }

    fn group(&self) -> &str {
        self.text("apiVersion").split_once('/').map_or("", |(group, _)| group)
    }

    fn version(&self) -> &str {
        self.text("apiVersion").rsplit('/').next().unwrap_or_default()
    }

    fn child(&mut self, field: &str) -> &mut Value {
        if !self[field].is_object() {
            self.set(field, Map::new());
        }
        &mut self[field]
    }

    fn set(&mut self, field: &str, value: impl Into<Value>) {
        if !self.is_object() {
            *self = Map::new().into();
        }
        self[field] = value.into();
    }

    fn unset(&mut self, field: &str) -> Option<Value> {
        self.as_object_mut()?.remove(field)
    }

    fn annotate(&mut self, key: &str, value: &str) {
        self.child("metadata").child("annotations").set(key, value);
    }
}

/// The items of a list; none if the value is anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Metadata that the API server writes, whatever a manifest says.
const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// Removes the server's metadata, and metadata collections that are empty.
pub fn strip_server_metadata(object: &mut Value) {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|field, value| {
            let empty = value.as_object().is_some_and(Map::is_empty)
                || value.as_array().is_some_and(Vec::is_empty);
            !empty && !SERVER_METADATA.contains(&field.as_str())
        });
    }
}

/// A hash that is only compared within this process.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
