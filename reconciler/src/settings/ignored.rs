//! The `ignoreDifferences` rules of `argocd-cm`, in the shape of an Application's own.

use std::collections::BTreeMap;

use argosy_model::ResourceIgnoreDifferences;
use serde::Deserialize;

use super::Keys;

const SPLIT_KEYS: &str = "resource.customizations.ignoreDifferences.";
const COMBINED_KEY: &str = "resource.customizations";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Customization {
    ignore_differences: String,
}

pub(super) fn read(keys: &mut Keys<'_>) -> Vec<ResourceIgnoreDifferences> {
    let mut rules = Vec::new();
    let combined: BTreeMap<String, Customization> = keys.yaml(COMBINED_KEY);
    for (subject, customization) in &combined {
        let rule = keys.parse(COMBINED_KEY, &customization.ignore_differences);
        rules.push(scoped(rule, subject, '/'));
    }
    for (key, text) in keys.config.settings() {
        if let Some(subject) = key.strip_prefix(SPLIT_KEYS) {
            let subject = if subject == "all" { "*_*" } else { subject };
            rules.push(scoped(keys.parse(key, text), subject, '_'));
        }
    }
    rules
}

/// `subject` is a kind, after its group and the separator if it has a group.
fn scoped(
    rule: ResourceIgnoreDifferences,
    subject: &str,
    separator: char,
) -> ResourceIgnoreDifferences {
    let (group, kind) = subject.rsplit_once(separator).unwrap_or(("", subject));
    ResourceIgnoreDifferences { group: group.into(), kind: kind.into(), ..rule }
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
        let rules = settings.ignored.iter();
        let rules: Vec<_> =
            rules.map(|r| format!("{}/{} {}", r.group, r.kind, r.json_pointers[0])).collect();
        assert_eq!(rules, ["batch/Job /a", "/Service /b", "*/* /c", "apps/Deployment /d"]);
    }
}
