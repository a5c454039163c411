//! Users' scripts for kinds of resources, from `argocd-cm` or from a folder.

mod folder;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use folder::LoadError;

use crate::kinds::ByKind;

/// Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Customizations {
    by_kind: Arc<BTreeMap<String, Customization>>,
    problems: Arc<[String]>,
}

/// What a user wrote for one kind, or for one pattern of kinds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Customization {
    pub lua_health: Option<String>,
    pub rhai_health: Option<String>,
    pub open_libraries: bool,
    pub actions: Option<LuaActions>,
}

#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct LuaActions {
    #[serde(rename = "discovery.lua")]
    pub discovery: String,
    pub definitions: Vec<Definition>,
    pub merge_builtin_actions: bool,
}

#[derive(Clone, Debug, serde::Deserialize)]
pub(crate) struct Definition {
    pub name: String,
    #[serde(rename = "action.lua")]
    pub script: String,
}

impl Customizations {
    /// Entries that could not be read.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    /// Indexes the entries of which `select` makes something.
    pub(crate) fn index<T>(
        &self,
        mut select: impl FnMut(&str, &Customization) -> Option<T>,
    ) -> ByKind<T> {
        let selected = |(kind, entry): (&String, _)| Some((kind.clone(), select(kind, entry)?));
        self.by_kind.iter().filter_map(selected).collect()
    }
}
