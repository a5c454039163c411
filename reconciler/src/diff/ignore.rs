//! `ignoreDifferences`: JSON pointers, jq expressions and trusted field managers.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use argosy_model::path::{self, Graft, Path};
use argosy_model::{ObjectKey, ResourceIgnoreDifferences, glob};
use argosy_scripts::jq::{JqError, Query};
use serde_json::Value;

use super::{KnownField, content, ownership};
use crate::settings::Settings;

/// What is ignored in one object.
#[derive(Clone, Default)]
pub struct Ignored<'a> {
    pointers: Vec<&'a str>,
    queries: Vec<Arc<Query>>,
    managers: Vec<&'a str>,
    /// Where a difference in spelling is none.
    typed: Vec<&'a KnownField>,
}

impl<'a> Ignored<'a> {
    /// The Application's rules and those of `argocd-cm` that name this object.
    pub fn in_object(
        key: &ObjectKey,
        desired: &Value,
        rules: &'a [ResourceIgnoreDifferences],
        settings: &'a Settings,
    ) -> Result<Self, JqError> {
        let mut ignored = Self::default();
        let rules = rules.iter().chain(&settings.customized.ignored);
        for rule in rules.filter(|rule| names(rule, key)) {
            ignored.pointers.extend(rule.json_pointers.iter().map(String::as_str));
            ignored.managers.extend(rule.managed_fields_managers.iter().map(String::as_str));
            for expression in &rule.jq_path_expressions {
                ignored.queries.push(settings.jq.compile(expression)?);
            }
        }

        let known = settings.customized.known_types.iter();
        let known = known.filter(|(of, _)| of.group == key.group && of.kind == key.kind);
        ignored.typed.extend(known.flat_map(|(_, fields)| fields));

        let aggregated = key.kind == "ClusterRole" && desired.get("aggregationRule").is_some();
        if aggregated && settings.compare.ignore_aggregated_roles {
            ignored.pointers.push("/rules");
        }
        Ok(ignored)
    }

    pub fn and_pointers(mut self, pointers: &'a [String]) -> Self {
        self.pointers.extend(pointers.iter().map(String::as_str));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.pointers.is_empty()
            && self.queries.is_empty()
            && self.managers.is_empty()
            && self.typed.is_empty()
    }

    pub fn has_expressions(&self) -> bool {
        !self.queries.is_empty()
    }

    /// Runs each expression on these objects. One that is stopped
    /// would select nothing, and what it is to protect would be taken for drift.
    pub fn checks(&self, objects: [&Value; 2]) -> impl Iterator<Item = Result<(), JqError>> {
        self.queries
            .iter()
            .map(move |query| objects.iter().try_for_each(|it| query.paths(it).map(drop)))
    }

    /// The manifest with the live object's values in the ignored places.
    pub fn align<'m>(&self, desired: &'m Value, live: &Value) -> Cow<'m, Value> {
        if self.is_empty() {
            return Cow::Borrowed(desired);
        }

        let (mut aligned, source) = (desired.clone(), content(live.clone(), false));
        self.typed.iter().for_each(|field| field.normalize(&mut aligned, &source));

        let (ours, theirs) = (self.paths(desired), self.paths(&source));
        path::graft(&mut aligned, &ours, &source, &theirs, Graft::Always);
        let trusted = ownership::paths_of(&self.managers, live);
        path::graft(&mut aligned, &[], &source, &trusted, Graft::OverExisting);
        Cow::Owned(aligned)
    }

    /// The object without the places that pointers and expressions name.
    pub fn strip(&self, mut object: Value) -> Value {
        let paths = self.paths(&object);
        path::remove_all(&mut object, &paths);
        object
    }

    fn paths(&self, object: &Value) -> Vec<Path> {
        let pointed = self.pointers.iter().filter_map(|pointer| path::of_pointer(pointer, object));
        let selected = self.queries.iter().flat_map(|query| query.paths(object)).flatten();
        let mut paths: Vec<Path> =
            pointed.chain(selected).filter(|path| !path.is_empty()).collect();
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        paths
    }
}

impl Hash for Ignored<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.pointers, &self.managers, &self.typed).hash(state);
        self.queries.iter().for_each(|query| query.text().hash(state));
    }
}

fn names(rule: &ResourceIgnoreDifferences, key: &ObjectKey) -> bool {
    glob::matches(&rule.group, &key.group)
        && glob::matches(&rule.kind, &key.kind)
        && (rule.name.is_empty() || rule.name == key.name)
        && (rule.namespace.is_empty() || rule.namespace == key.namespace)
}
