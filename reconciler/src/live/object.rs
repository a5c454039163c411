//! One live object, stored as compressed JSON with the few facts that indexing needs.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::Instant;

use argosy_cluster::ApiResource;
use argosy_model::{ObjectKey, ObjectName};
use lz4_flex::block::{compress_prepend_size, decompress_size_prepended};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::object::{Object, digest};
use crate::tracking::Tracking;

#[derive(Clone, Debug)]
pub struct LiveObject {
    pub uid: Box<str>,
    /// Zero where an aggregated API's versions are not numbers.
    pub resource_version: u64,
    /// The instance name of the Application that it is marked for.
    pub owner: Option<Box<str>>,
    pub deleting: bool,
    /// A digest that changes with everything that a comparison reads, and not with the status.
    pub substance: u64,
    /// When we wrote it, if it has not changed since.
    pub written_at: Option<Instant>,
    /// Its last-applied annotation and `managedFields` mostly repeat the rest.
    compressed: Box<[u8]>,
}

impl LiveObject {
    pub fn new(mut object: Value, tracking: &Tracking) -> Self {
        let label = |key: &str| object["metadata"]["labels"][key].as_str();
        let owner = tracking
            .owner(&ObjectKey::of(&object), |key| object.annotation(key), label)
            .map(Box::from);

        if let Some(Value::Array(entries)) = object.pointer_mut("/metadata/managedFields") {
            entries.retain(|entry| entry["subresource"] != "status");
        }

        Self {
            uid: object.meta("uid").into(),
            resource_version: object.meta("resourceVersion").parse().unwrap_or(0),
            owner,
            deleting: !object.meta("deletionTimestamp").is_empty(),
            substance: substance(&object),
            written_at: None,
            compressed: compress_prepend_size(&serde_json::to_vec(&object).unwrap_or_default())
                .as_slice()
                .into(),
        }
    }

    pub fn parse(&self) -> Value {
        serde_json::from_slice(&decompress_size_prepended(&self.compressed).unwrap_or_default())
            .unwrap_or_default()
    }

    /// Whether it is being deleted, and waits only for its dependents to go.
    pub fn is_departing(&self) -> bool {
        self.deleting && self.parse()["metadata"]["finalizers"] == json!(["foregroundDeletion"])
    }

    pub fn belongs_to(&self, instance: &str) -> bool {
        self.owner.as_deref() == Some(instance)
    }

    /// A digest that changes with every write.
    pub fn incarnation(&self) -> u64 {
        if self.resource_version == 0 {
            digest(&self.compressed)
        } else {
            digest((&self.uid, self.resource_version))
        }
    }
}

fn substance(object: &Value) -> u64 {
    fn without<'a>(map: &'a Value, skipped: &[&str]) -> Vec<(&'a String, &'a Value)> {
        let fields = map.as_object().into_iter().flatten();
        fields.filter(|(name, _)| !skipped.contains(&name.as_str())).collect()
    }
    let metadata = without(&object["metadata"], &["resourceVersion", "generation"]);
    digest((without(object, &["metadata", "status"]), metadata))
}

/// What is read of an object before deciding whether to keep it.
#[derive(Deserialize)]
pub struct Header<'a> {
    #[serde(borrow)]
    pub metadata: Metadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata<'a> {
    name: String,
    namespace: String,
    resource_version: String,
    #[serde(borrow)]
    annotations: Option<HashMap<Text<'a>, Text<'a>>>,
    #[serde(borrow)]
    labels: Option<HashMap<Text<'a>, Text<'a>>>,
    #[serde(borrow)]
    owner_references: Option<Vec<&'a RawValue>>,
}

/// Borrowed unless it has escapes, which a bare `Cow` in a map never is.
#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::borrow::Borrow<str> for Text<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl Metadata<'_> {
    pub fn object_name(&self) -> ObjectName {
        ObjectName::new(&self.namespace, &self.name)
    }

    pub fn resource_version(&self) -> u64 {
        self.resource_version.parse().unwrap_or(0)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        Some(&self.annotations.as_ref()?.get(key)?.0)
    }

    pub fn is_dependent(&self) -> bool {
        self.owner_references.as_ref().is_some_and(|owners| !owners.is_empty())
    }

    pub fn owner(&self, resource: &ApiResource, tracking: &Tracking) -> Option<&str> {
        let key = ObjectKey::new(&resource.group, &resource.kind, &self.namespace, &self.name);
        let label = |key: &str| Some(&*self.labels.as_ref()?.get(key)?.0);
        tracking.owner(&key, |key| self.annotation(key), label)
    }
}
