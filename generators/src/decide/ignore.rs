//! `ignoreApplicationDifferences`: the fields of an Application that stay as somebody set them.

use std::sync::{Arc, LazyLock};

use argosy_model::{
    ApplicationSetResourceIgnoreDifferences,
    path::{self, Graft, Path, Step},
};
use argosy_scripts::jq::{JqCache, JqError, Query};
use serde_json::Value;

static QUERIES: LazyLock<JqCache> = LazyLock::new(JqCache::default);

/// Each selector, with the name of the one Application that it is for, or `""` for all.
pub(super) struct IgnoreRules(Vec<(String, Selector)>);

enum Selector {
    Pointer(String),
    Query(Arc<Query>),
}

impl IgnoreRules {
    pub(super) fn has_expressions(&self) -> bool {
        self.0.iter().any(|(_, selector)| matches!(selector, Selector::Query(_)))
    }

    pub(super) fn compile(
        rules: &[ApplicationSetResourceIgnoreDifferences],
    ) -> Result<Self, JqError> {
        let mut selectors = Vec::new();
        for rule in rules {
            for pointer in &rule.json_pointers {
                selectors.push((rule.name.clone(), Selector::Pointer(pointer.clone())));
            }
            for expression in &rule.jq_path_expressions {
                selectors.push((rule.name.clone(), Selector::Query(QUERIES.compile(expression)?)));
            }
        }
        Ok(Self(selectors))
    }

    /// Gives `desired` the live values in the ignored places. False if no rule names it.
    pub(super) fn align(
        &self,
        name: &str,
        live: &Value,
        desired: &mut Value,
    ) -> Result<bool, JqError> {
        let mut any = false;
        for (_, selector) in self.0.iter().filter(|(only, _)| only.is_empty() || only == name) {
            selector.align(live, desired)?;
            any = true;
        }
        Ok(any)
    }
}

impl Selector {
    fn align(&self, live: &Value, desired: &mut Value) -> Result<(), JqError> {
        let (kept, mut dropped) = (self.paths(live)?, self.paths(desired)?);
        dropped.retain(|path| !is_in_new_item(path, live));
        let mut aligned = desired.clone();
        path::remove_all(&mut aligned, &dropped);
        for path in &kept {
            path::graft(&mut aligned, live, path, Graft::Always);
        }
        let ignored = self.paths(&aligned)?;
        // If list items have moved, a value may have landed in another item than its own.
        let is_ignored = |path: &Path| ignored.iter().any(|outer| path.starts_with(outer));
        if kept.iter().all(|path| is_ignored(path) || !is_positional(path, live)) {
            *desired = aligned;
        }
        Ok(())
    }

    fn paths(&self, object: &Value) -> Result<Vec<Path>, JqError> {
        let mut paths = match self {
            Self::Pointer(pointer) => Vec::from_iter(path::of_pointer(pointer, object)),
            Self::Query(query) => query.paths(object)?,
        };
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(paths)
    }
}

/// Whether the way to a value leads through a list item that has no name to be found by.
fn is_positional(path: &[Step], mut value: &Value) -> bool {
    path.iter().any(|step| {
        value = step.get(value).unwrap_or(&Value::Null);
        matches!(step, Step::Index(_)) && value.get("name").is_none()
    })
}

/// A list item that the live Application lacks starts out whole, as a new Application does.
fn is_in_new_item(path: &[Step], live: &Value) -> bool {
    let parents = path.split_last().map_or(path, |(_, parents)| parents);
    let item = parents.iter().rposition(|step| matches!(step, Step::Index(_)));
    item.is_some_and(|at| {
        parents[..=at].iter().try_fold(live, |value, step| step.get(value)).is_none()
    })
}
