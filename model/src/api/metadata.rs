//! What every Kubernetes object has, and the names that objects go by.

use std::{cmp::Ordering, collections::BTreeMap, fmt};

use serde_json::Value;

use super::Time;

api_types! {
    /// The part of an object's metadata that Argosy uses. `managedFields` is left out on purpose.
    pub struct ObjectMeta {
        /// JSON pointers to the fields of the spec that this version does not know.
        unknown_fields: Vec<String> [Local],
        name: String,
        generate_name: String,
        namespace: String,
        uid: String,
        resource_version: String,
        generation: i64,
        labels: BTreeMap<String, String>,
        annotations: BTreeMap<String, String>,
        finalizers: Vec<String>,
        owner_references: Vec<OwnerReference>,
        creation_timestamp: Option<Time>,
        deletion_timestamp: Option<Time>,
    }

    /// The object whose deletion also deletes this one.
    pub struct OwnerReference {
        api_version: String [Required],
        kind: String [Required],
        name: String [Required],
        uid: String [Required],
        controller: Option<bool>,
        block_owner_deletion: Option<bool>,
    }
}

impl ObjectMeta {
    pub fn object_name(&self) -> ObjectName {
        ObjectName::new(&self.namespace, &self.name)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }
}

/// Identifies an object among those of its kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectName {
    pub namespace: String,
    pub name: String,
}

impl ObjectName {
    pub fn new(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.namespace, self.name)
    }
}

/// A kind in any of its versions. The core group is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupKind {
    pub group: String,
    pub kind: String,
}

impl GroupKind {
    pub fn new(group: impl Into<String>, kind: impl Into<String>) -> Self {
        Self { group: group.into(), kind: kind.into() }
    }

    pub fn of(object: &Value) -> Self {
        let (group, _) = split_api_version(text(&object["apiVersion"]));
        Self::new(group, text(&object["kind"]))
    }
}

impl fmt::Display for GroupKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.group.is_empty() { "" } else { "/" };
        write!(formatter, "{}{separator}{}", self.group, self.kind)
    }
}

/// Identifies an object within a cluster. It prints as `group/kind/namespace/name`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ObjectKey {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl ObjectKey {
    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        let [group, kind, namespace, name] = [group, kind, namespace, name].map(str::to_owned);
        Self { group, kind, namespace, name }
    }

    /// Parts that the object lacks are empty.
    pub fn of(object: &Value) -> Self {
        let (group, _) = split_api_version(text(&object["apiVersion"]));
        let metadata = &object["metadata"];
        Self::new(
            group,
            text(&object["kind"]),
            text(&metadata["namespace"]),
            text(&metadata["name"]),
        )
    }

    pub fn group_kind(&self) -> GroupKind {
        GroupKind::new(&self.group, &self.kind)
    }
}

impl Ord for ObjectKey {
    fn cmp(&self, other: &Self) -> Ordering {
        compare_names(&self.group, &other.group)
            .then_with(|| self.kind.cmp(&other.kind))
            .then_with(|| compare_names(&self.namespace, &other.namespace))
            .then_with(|| self.name.cmp(&other.name))
    }
}

impl PartialOrd for ObjectKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}/{}", self.group, self.kind, self.namespace, self.name)
    }
}

/// The order of `str`, for names that are often empty, as the core group's is.
///
/// An empty `String` points at no memory. With AVX-512, glibc's `memcmp` still makes a masked load
/// from there, which is so slow that it took half the CPU of a large Application's sync.
pub fn compare_names(one: &str, other: &str) -> Ordering {
    if one.is_empty() || other.is_empty() { one.len().cmp(&other.len()) } else { one.cmp(other) }
}

/// The group and the version in an `apiVersion`.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_in_the_order_of_their_parts() {
        let parts = |number: usize| [1, 3, 9, 27].map(|place| ["", "aa", "b"][number / place % 3]);
        let key = |[group, kind, namespace, name]: [&str; 4]| {
            ObjectKey::new(group, kind, namespace, name)
        };

        for one in (0..81).map(parts) {
            for other in (0..81).map(parts) {
                assert_eq!(key(one).cmp(&key(other)), one.cmp(&other), "{one:?} {other:?}");
            }
        }
    }
}
