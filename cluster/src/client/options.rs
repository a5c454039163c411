//! The parameters of API calls.

use serde_json::{Value, json};

use super::call::Query;

/// Not Argo CD's name, which is kept for applying manifests: what that manager owns counts as
/// having come from Git.
const FIELD_MANAGER: &str = "argosy";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ListOptions {
    /// Empty selects everything.
    pub label_selector: String,
    pub field_selector: String,
    pub metadata_only: bool,
}

impl ListOptions {
    pub fn labelled(selector: impl Into<String>) -> Self {
        Self { label_selector: selector.into(), ..Self::default() }
    }

    pub(crate) fn query(&self, path: String) -> Query {
        Query::new(path)
            .with("labelSelector", &self.label_selector)
            .with("fieldSelector", &self.field_selector)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct WriteOptions {
    /// `argosy` unless given.
    pub manager: Option<&'static str>,
    pub dry_run: bool,
    pub subresource: Option<&'static str>,
    pub validation: Option<FieldValidation>,
}

impl WriteOptions {
    pub(super) fn query(&self, mut path: String) -> Query {
        if let Some(subresource) = self.subresource {
            path = format!("{path}/{subresource}");
        }
        Query::new(path)
            .with("fieldManager", self.manager.unwrap_or(FIELD_MANAGER))
            .with("dryRun", if self.dry_run { "All" } else { "" })
            .with("fieldValidation", self.validation.map_or("", FieldValidation::as_str))
    }
}

/// What the server does about unknown and duplicate fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldValidation {
    Ignore,
    Warn,
    Strict,
}

impl FieldValidation {
    fn as_str(self) -> &'static str {
        match self {
            Self::Ignore => "Ignore",
            Self::Warn => "Warn",
            Self::Strict => "Strict",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Patch<'a> {
    Merge(&'a Value),
    Json(&'a Value),
    Strategic(&'a Value),
    /// Server-side apply, forced.
    Apply(&'a Value),
}

impl<'a> Patch<'a> {
    pub(super) fn content(self) -> (&'static str, &'a Value) {
        match self {
            Self::Merge(body) => ("application/merge-patch+json", body),
            Self::Json(body) => ("application/json-patch+json", body),
            Self::Strategic(body) => ("application/strategic-merge-patch+json", body),
            Self::Apply(body) => ("application/apply-patch+yaml", body),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct DeleteOptions {
    /// The delete fails with a conflict if the name now belongs to another object.
    pub uid: Option<String>,
    /// It also fails so if the object has been written since.
    pub resource_version: Option<String>,
    pub propagation: Propagation,
    pub dry_run: bool,
}

impl DeleteOptions {
    pub(super) fn body(&self) -> Value {
        json!({
            "propagationPolicy": self.propagation,
            "preconditions": {"uid": self.uid, "resourceVersion": self.resource_version},
            "dryRun": self.dry_run.then_some(["All"]),
        })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub enum Propagation {
    Foreground,
    #[default]
    Background,
    Orphan,
}

#[derive(Debug, Clone)]
pub struct Written {
    pub object: Value,
    pub warnings: Vec<String>,
}
