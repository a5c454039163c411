//! The `resource.customizations` keys of `argocd-cm`.

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{error_chain, yaml};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Customization, Customizations, LuaActions};

const KEY: &str = "resource.customizations";

/// One kind under the single key, which alone can hold wildcards.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Combined {
    #[serde(rename = "health.lua")]
    lua_health: Option<String>,
    #[serde(rename = "health.rhai")]
    rhai_health: Option<String>,
    #[serde(rename = "health.lua.useOpenLibs")]
    open_libraries: bool,
    actions: Option<String>,
}

type Entries = BTreeMap<String, Customization>;

impl Customizations {
    /// A key for one kind wins over the same kind under `resource.customizations`.
    pub fn from_settings(settings: &BTreeMap<String, String>) -> Self {
        let (mut entries, mut problems) = (Entries::new(), Vec::new());
        // The single key is a prefix of the others, so it comes first.
        for (key, text) in settings {
            let outcome = match key.strip_prefix(KEY) {
                Some("") => read_combined(text, &mut entries),
                Some(rest) => read_split(rest, text, &mut entries),
                None => Ok(()),
            };
            problems.extend(outcome.err().map(|cause| format!("{key}: {cause}")));
        }

        Self { by_kind: Arc::new(entries), problems: problems.into() }
    }
}

fn read_combined(text: &str, entries: &mut Entries) -> Result<(), String> {
    let kinds: Option<BTreeMap<String, Option<Combined>>> = read(text)?;
    let mut outcome = Ok(());
    for (kind, combined) in kinds.unwrap_or_default() {
        let Combined { lua_health, rhai_health, open_libraries, actions } =
            combined.unwrap_or_default();
        let actions =
            read::<Option<LuaActions>>(&actions.unwrap_or_default()).unwrap_or_else(|cause| {
                outcome = Err(format!("the actions of {kind}: {cause}"));
                None
            });
        entries.insert(kind, Customization { lua_health, rhai_health, open_libraries, actions });
    }

    outcome
}

fn read_split(rest: &str, text: &str, entries: &mut Entries) -> Result<(), String> {
    let kind = |prefix| {
        rest.strip_prefix(prefix).map(|kind| match kind {
            "all" => "*/*".to_owned(),
            _ => kind.trim_start_matches('_').replacen('_', "/", 1),
        })
    };

    if let Some(kind) = kind(".health.rhai.") {
        entries.entry(kind).or_default().rhai_health = Some(text.to_owned());
    } else if let Some(kind) = kind(".health.") {
        entries.entry(kind).or_default().lua_health = Some(text.to_owned());
    } else if let Some(kind) = kind(".useOpenLibs.") {
        entries.entry(kind).or_default().open_libraries = read(text)?;
    } else if let Some(kind) = kind(".actions.") {
        entries.entry(kind).or_default().actions = read(text)?;
    }

    Ok(())
}

fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    yaml::read(text).map_err(|error| error_chain(&error))
}
