//! What `resource.customizations` in `argocd-cm` says about comparing each kind.

use std::collections::BTreeMap;

use argosy_model::{GroupKind, ResourceIgnoreDifferences};
use serde::Deserialize;

use super::Keys;
use crate::diff::KnownField;

const COMBINED_KEY: &str = "resource.customizations";
const IGNORED_KEYS: &str = "resource.customizations.ignoreDifferences.";
const KNOWN_TYPE_KEYS: &str = "resource.customizations.knownTypeFields.";

#[derive(Default)]
pub struct Customized {
    /// In the shape of an Application's own rules.
    pub ignored: Vec<ResourceIgnoreDifferences>,
    pub known_types: Vec<(GroupKind, Vec<KnownField>)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Customization {
    ignore_differences: String,
    known_type_fields: Vec<KnownField>,
}

impl Customized {
    pub(super) fn read(keys: &mut Keys<'_>) -> Self {
        let mut customized = Self::default();
        let combined: BTreeMap<String, Customization> = keys.yaml(COMBINED_KEY);
        for (subject, customization) in combined {
            let kind = kind_of(&subject, '/');
            customized.ignore(&kind, keys.parse(COMBINED_KEY, &customization.ignore_differences));
            customized.known_types.push((kind, customization.known_type_fields));
        }

        for (key, text) in keys.config.settings() {
            if let Some(subject) = key.strip_prefix(IGNORED_KEYS) {
                let subject = if subject == "all" { "*_*" } else { subject };
                customized.ignore(&kind_of(subject, '_'), keys.parse(key, text));
            } else if let Some(subject) = key.strip_prefix(KNOWN_TYPE_KEYS) {
                customized.known_types.push((kind_of(subject, '_'), keys.parse(key, text)));
            }
        }

        customized
    }

    fn ignore(&mut self, kind: &GroupKind, rule: ResourceIgnoreDifferences) {
        let GroupKind { group, kind } = kind.clone();
        self.ignored.push(ResourceIgnoreDifferences { group, kind, ..rule });
    }
}

/// `subject` is a kind, after its group and the separator if it has a group.
fn kind_of(subject: &str, separator: char) -> GroupKind {
    let (group, kind) = subject.rsplit_once(separator).unwrap_or(("", subject));
    GroupKind { group: group.into(), kind: kind.into() }
}

#[cfg(test)]
mod tests {
    use crate::settings::Settings;

    #[test]
    fn both_spellings_of_the_setting_give_rules() {
        let settings = Settings::of(&[
            ("resource.customizations", "batch/Job:\n  ignoreDifferences: 'jsonPointers: [/a]'"),
            ("resource.customizations.ignoreDifferences.Service", "jsonPointers: [/b]"),
            ("resource.customizations.ignoreDifferences.all", "jsonPointers: [/c]"),
            ("resource.customizations.ignoreDifferences.apps_Deployment", "jsonPointers: [/d]"),
        ]);

        let rules = settings.customized.ignored.iter();
        let rules: Vec<_> =
            rules.map(|r| format!("{}/{} {}", r.group, r.kind, r.json_pointers[0])).collect();
        assert_eq!(rules, ["batch/Job /a", "/Service /b", "*/* /c", "apps/Deployment /d"]);
    }
}
