//! Resource actions: one-off changes, such as a restart, that users ask for through the API.
//!
//! A built-in script returns a map of its actions. It runs the one that `action` names, and
//! returns that one's changes instead.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use argosy_model::{Config, ObjectKey};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::customizations::LuaActions;
use crate::health::SANDBOX;
use crate::kinds::{ByKind, kind_of};
use crate::library::Library;
use crate::{Customizations, ScriptError, lua};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/actions");
static BUILT_IN: LazyLock<Library> = LazyLock::new(|| Library::new(&FILES));

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Action {
    pub name: String,
    pub disabled: bool,
    pub display_name: String,
    pub icon_class: String,
    pub params: Vec<Parameter>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
pub struct Parameter {
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "operation", content = "resource", rename_all = "lowercase")]
pub enum Change {
    /// The object that the action ran on, as it should become. Its status may differ too.
    Patch(Value),
    Create(Value),
}

#[derive(Debug, thiserror::Error)]
pub enum ActionError {
    #[error("{kind} has no action {name:?}")]
    Unknown { kind: String, name: String },
    #[error("the action's script failed")]
    Script(#[from] ScriptError),
    #[error("the action's script returned something unexpected")]
    Result(#[from] serde_json::Error),
    #[error("an action may patch only the object that it runs on, not {0}")]
    OtherObject(ObjectKey),
}

pub struct Actions {
    layers: [ByKind<LuaActions>; 2],
}

impl Actions {
    /// The actions of `argocd-cm` win over those of the folder, and both over the built-in ones.
    pub fn new(config: &Config, folder: &Customizations) -> Self {
        let layers = [&Customizations::from_settings(config.settings()), folder];
        Self { layers: layers.map(|layer| layer.index(|_, entry| entry.actions.clone())) }
    }

    /// Sorted by name.
    pub fn list(&self, object: &Value) -> Result<Vec<Action>, ActionError> {
        let (custom, with_built_in) = self.custom(object);
        let mut actions = if with_built_in { built_in_actions(object)? } else { BTreeMap::new() };
        for set in custom.iter().rev().filter(|set| !set.discovery.trim().is_empty()) {
            let model = json!({});
            actions.extend(read_actions(
                lua::Script::compile(&set.discovery, true)?.eval(&[("obj", object)], &model)?,
            )?);
        }

        Ok(actions.into_iter().map(|(name, action)| Action { name, ..action }).collect())
    }

    /// Works out what an action changes. As in Argo CD, `disabled` is only advice to a user interface.
    pub fn run(
        &self,
        name: &str,
        object: &Value,
        params: &BTreeMap<String, String>,
    ) -> Result<Vec<Change>, ActionError> {
        let params = json!(params);
        let (custom, with_built_in) = self.custom(object);
        let definition = custom
            .iter()
            .flat_map(|set| &set.definitions)
            .find(|definition| definition.name == name);
        let result = match definition {
            Some(definition) => lua::Script::compile(&definition.script, true)?
                .eval(&[("obj", object), ("actionParams", &params)], object)?,
            None if with_built_in && built_in_actions(object)?.contains_key(name) => {
                run_built_in(object, &name.into(), &params)?
            }
            None => {
                return Err(ActionError::Unknown { kind: kind_of(object), name: name.to_owned() });
            }
        };
        read_changes(result, object)
    }

    /// The user's sets that apply, and whether they leave the built-in actions in place.
    fn custom(&self, object: &Value) -> (Vec<&LuaActions>, bool) {
        let kind = kind_of(object);
        let mut sets = Vec::new();
        for set in self.layers.iter().filter_map(|layer| layer.get(&kind)) {
            sets.push(set);
            if !set.merge_builtin_actions {
                return (sets, false);
            }
        }

        (sets, true)
    }
}

fn built_in_actions(object: &Value) -> Result<BTreeMap<String, Action>, ActionError> {
    read_actions(run_built_in(object, &Value::Null, &json!({}))?)
}

fn run_built_in(object: &Value, action: &Value, params: &Value) -> Result<Value, ScriptError> {
    let Some(entry) = BUILT_IN.get(&kind_of(object)) else { return Ok(Value::Null) };
    entry.script(&SANDBOX)?.eval(&[("obj", object), ("action", action), ("params", params)])
}

fn read_actions(mut result: Value) -> Result<BTreeMap<String, Action>, ActionError> {
    // Lua's empty table reads as a map.
    for action in result
        .as_object_mut()
        .into_iter()
        .flatten()
        .filter_map(|(_, action)| action.as_object_mut())
    {
        action.retain(|_, field| *field != json!({}));
    }

    Ok(serde_json::from_value::<Option<_>>(result)?.unwrap_or_default())
}

/// The changed object, or a list of `{operation, resource}`.
fn read_changes(result: Value, object: &Value) -> Result<Vec<Change>, ActionError> {
    let changes = if result.is_array() {
        serde_json::from_value(result)?
    } else {
        vec![Change::Patch(result)]
    };

    for change in &changes {
        if let Change::Patch(patched) = change
            && ObjectKey::of(patched) != ObjectKey::of(object)
        {
            return Err(ActionError::OtherObject(ObjectKey::of(patched)));
        }
    }

    Ok(changes)
}
