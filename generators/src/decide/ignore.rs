//! `ignoreApplicationDifferences`: the fields of an Application that stay as somebody set them.

use std::sync::{Arc, LazyLock};

use argosy_model::{
    ApplicationSetResourceIgnoreDifferences,
    path::{self, Graft, Path},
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
        let (ours, theirs) = (self.paths(desired)?, self.paths(live)?);
        path::graft(desired, &ours, live, &theirs, Graft::Always);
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
