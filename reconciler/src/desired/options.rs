//! Sync options: `Name=value` words on an object, over those of its Application or operation.

use argosy_model::names::annotation::{
    HELM_HOOK_WEIGHT, HELM_RESOURCE_POLICY, SYNC_OPTIONS, SYNC_WAVE,
};
use serde_json::Value;

use crate::object::Object;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    defaults: &'a [String],
    object: &'a Value,
}

/// What `Prune=` and `Delete=` say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    Given,
    OnConfirmation,
    Refused,
}

impl<'a> Options<'a> {
    pub fn new(defaults: &'a [String]) -> Self {
        Self { defaults, object: &Value::Null }
    }

    pub fn on(self, object: &'a Value) -> Self {
        Self { object, ..self }
    }

    pub fn value(self, name: &str) -> Option<&'a str> {
        let defaults = self.defaults.iter().map(|option| option.trim());
        let mut options = self.object.annotation_list(SYNC_OPTIONS).chain(defaults);
        options.find_map(|option| option.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn enabled(self, name: &str) -> bool {
        self.value(name) == Some("true")
    }

    pub fn disabled(self, name: &str) -> bool {
        self.value(name) == Some("false")
    }

    pub fn pruning(self) -> Consent {
        self.consent("Prune")
    }

    pub fn deletion(self) -> Consent {
        self.consent("Delete")
    }

    fn consent(self, name: &str) -> Consent {
        let policy = self.object.annotation(HELM_RESOURCE_POLICY);
        if policy.is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep")) {
            return Consent::Refused;
        }

        // A word that is misspelt was meant to protect: nobody needs to ask for the default.
        match self.value(name).map(str::to_ascii_lowercase).as_deref() {
            None | Some("true") => Consent::Given,
            Some("confirm") => Consent::OnConfirmation,
            Some(_) => Consent::Refused,
        }
    }

    pub fn wave(self) -> i64 {
        let number = |key| self.object.annotation(key)?.trim().parse().ok();
        number(SYNC_WAVE).or_else(|| number(HELM_HOOK_WEIGHT)).unwrap_or(0)
    }

    /// The options that mean nothing, which are most likely misspelt.
    pub fn unknown(self) -> impl Iterator<Item = &'a str> {
        let defaults = self.defaults.iter().map(|option| option.trim());
        self.object.annotation_list(SYNC_OPTIONS).chain(defaults).filter(|option| !is_known(option))
    }
}

fn is_known(option: &str) -> bool {
    const SWITCHES: [&str; 12] = [
        "ApplyOutOfSyncOnly",
        "ClientSideApplyMigration",
        "CreateNamespace",
        "DisableClientSideApplyMigration",
        "FailOnSharedResource",
        "Force",
        "PruneLast",
        "Replace",
        "RespectIgnoreDifferences",
        "ServerSideApply",
        "SkipDryRunOnMissingResource",
        "Validate",
    ];

    match option.split_once('=') {
        Some(
            ("Prune" | "Delete", "true" | "false" | "confirm")
            | ("PrunePropagationPolicy", "foreground" | "background" | "orphan"),
        ) => true,
        Some((name, "true" | "false")) => SWITCHES.contains(&name),
        _ => false,
    }
}
