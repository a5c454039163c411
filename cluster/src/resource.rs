//! A kind of object, and where an API server serves it.

use std::fmt::Write;

use argosy_model::{GroupKind, Resource};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::ApiError;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ApiResource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
    pub verbs: Verbs,
}

/// The verbs that a resource supports. A bit set, as a fleet holds many thousands of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Verbs(u8);

impl Verbs {
    pub const ALL: Self = Self(u8::MAX);
    const NAMES: [&str; 8] =
        ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

    pub fn contains(self, verb: &str) -> bool {
        self.0 & Self::bit(verb) != 0
    }

    fn bit(verb: &str) -> u8 {
        Self::NAMES.iter().position(|name| *name == verb).map_or(0, |index| 1 << index)
    }
}

impl<S: AsRef<str>> FromIterator<S> for Verbs {
    fn from_iter<I: IntoIterator<Item = S>>(verbs: I) -> Self {
        Self(verbs.into_iter().fold(0, |bits, verb| bits | Self::bit(verb.as_ref())))
    }
}

impl ApiResource {
    pub fn new(group: &str, version: &str, kind: &str, plural: &str, namespaced: bool) -> Self {
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            plural: plural.into(),
            namespaced,
            verbs: Verbs::ALL,
        }
    }

    pub fn of<T: Resource>() -> Self {
        Self::new(T::GROUP, argosy_model::VERSION, T::KIND, T::PLURAL, true)
    }

    pub fn config_maps() -> Self {
        Self::new("", "v1", "ConfigMap", "configmaps", true)
    }

    pub fn secrets() -> Self {
        Self::new("", "v1", "Secret", "secrets", true)
    }

    pub fn namespaces() -> Self {
        Self::new("", "v1", "Namespace", "namespaces", false)
    }

    pub fn events() -> Self {
        Self::new("", "v1", "Event", "events", true)
    }

    pub fn pods() -> Self {
        Self::new("", "v1", "Pod", "pods", true)
    }

    pub fn leases() -> Self {
        Self::new("coordination.k8s.io", "v1", "Lease", "leases", true)
    }

    pub fn custom_resource_definitions() -> Self {
        let plural = "customresourcedefinitions";
        Self::new("apiextensions.k8s.io", "v1", "CustomResourceDefinition", plural, false)
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    pub fn group_kind(&self) -> GroupKind {
        GroupKind { group: self.group.clone(), kind: self.kind.clone() }
    }

    pub fn supports(&self, verb: &str) -> bool {
        self.verbs.contains(verb)
    }

    pub(crate) fn collection_path(&self, namespace: &str) -> Result<String, ApiError> {
        let root = if self.group.is_empty() { "api" } else { "apis" };
        let mut path = format!("/{root}/{}", self.api_version());
        if self.namespaced && !namespace.is_empty() {
            path.push_str("/namespaces");
            push_segment(&mut path, namespace)?;
        }

        push_segment(&mut path, &self.plural)?;
        Ok(path)
    }

    pub(crate) fn object_path(&self, namespace: &str, name: &str) -> Result<String, ApiError> {
        // The server would answer 404, which reads as "already deleted".
        if self.namespaced && namespace.is_empty() {
            return Err(ApiError::InvalidRequest(format!("{} {name} has no namespace", self.kind)));
        }
        let mut path = self.collection_path(namespace)?;
        push_segment(&mut path, name)?;
        Ok(path)
    }
}

/// A name from a manifest must address one object: never its collection, nor another path.
fn push_segment(path: &mut String, name: &str) -> Result<(), ApiError> {
    if matches!(name, "" | "." | "..") || name.contains(['/', '%']) {
        return Err(ApiError::InvalidRequest(format!("{name:?} is not a valid name")));
    }
    let _ = write!(path, "/{}", escape(name));
    Ok(())
}

pub(crate) fn escape(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_follow_group_and_scope() {
        let path = |resource: ApiResource, name| resource.object_path("web", name).unwrap();
        assert_eq!(path(ApiResource::pods(), "a?b"), "/api/v1/namespaces/web/pods/a%3Fb");
        assert_eq!(path(ApiResource::namespaces(), "a"), "/api/v1/namespaces/a");
        assert_eq!(
            ApiResource::leases().collection_path("").unwrap(),
            "/apis/coordination.k8s.io/v1/leases"
        );
    }

    #[test]
    fn a_name_cannot_address_anything_but_one_object() {
        for name in ["", ".", "..", "a/b", "%2e%2e"] {
            assert!(ApiResource::pods().object_path("web", name).is_err(), "{name}");
            assert!(ApiResource::pods().object_path(name, "pod").is_err(), "{name}");
        }
    }

    #[test]
    fn unknown_verbs_are_never_supported() {
        let verbs: Verbs = ["get", "approve"].into_iter().collect();
        assert!(verbs.contains("get"));
        assert!(!verbs.contains("watch") && !verbs.contains("approve"));
    }
}
