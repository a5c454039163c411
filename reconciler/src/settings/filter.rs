//! `resource.inclusions` and `resource.exclusions`: the kinds that are not managed at all.

use argosy_model::glob;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    api_groups: Vec<String>,
    kinds: Vec<String>,
    clusters: Vec<String>,
}

#[derive(Debug)]
pub struct ResourceFilter {
    inclusions: Vec<Rule>,
    exclusions: Vec<Rule>,
}

impl ResourceFilter {
    pub fn new(inclusions: Vec<Rule>, exclusions: Vec<Rule>) -> Self {
        Self { inclusions, exclusions }
    }

    pub fn excludes(&self, group: &str, kind: &str, server: &str) -> bool {
        let on_cluster = |rule: &&Rule| covers(&rule.clusters, server);
        let names_kind = |rule: &Rule| covers(&rule.api_groups, group) && covers(&rule.kinds, kind);
        let mut inclusions = self.inclusions.iter().filter(on_cluster).peekable();
        matches!(group, "events.k8s.io" | "metrics.k8s.io")
            || (group, kind) == ("", "Event")
            || self.exclusions.iter().filter(on_cluster).any(names_kind)
            || (inclusions.peek().is_some() && !inclusions.any(names_kind))
    }
}

fn covers(patterns: &[String], text: &str) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| glob::matches(pattern, text))
}

#[cfg(test)]
mod tests {
    use crate::settings::Settings;

    #[test]
    fn exclusions_win_and_inclusions_bind_only_their_clusters() {
        let settings = Settings::of(&[
            ("resource.inclusions", "- {apiGroups: ['', apps], clusters: ['https://edge-*']}"),
            ("resource.exclusions", "- {apiGroups: [''], kinds: [Secret]}"),
        ]);

        for (group, kind, server, excluded) in [
            ("", "Secret", "https://edge-1", true),
            ("", "ConfigMap", "https://edge-1", false),
            ("batch", "Job", "https://edge-1", true),
            ("batch", "Job", "https://core", false),
            ("events.k8s.io", "Event", "https://core", true),
        ] {
            assert_eq!(settings.filter.excludes(group, kind, server), excluded, "{kind} {server}");
        }
    }
}
