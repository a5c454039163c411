//! Where an Application may come from, where it may go and what it may hold.

use crate::{
    AppProject, ApplicationDestination, ApplicationSource, Cluster, ClusterResourceRestrictionItem,
    KindPattern,
    glob::{self, Glob},
    repo_url::{RepoUrl, rule_spelling},
};

/// What one rule says. Something is permitted when the strongest answer is `Allows`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Answer {
    Silent,
    Allows,
    Forbids,
}

impl Answer {
    /// A pattern that starts with `!` forbids what it matches and allows all else.
    fn of(pattern: &str, text: &str) -> Self {
        match pattern.strip_prefix('!') {
            Some(denied) => Self::of_denial(glob::matches(denied, text)),
            None => Self::of_match(glob::matches(pattern, text)),
        }
    }

    fn of_match(matched: bool) -> Self {
        if matched { Self::Allows } else { Self::Silent }
    }

    fn of_denial(matched: bool) -> Self {
        if matched { Self::Forbids } else { Self::Allows }
    }
}

impl AppProject {
    pub fn permits_source(&self, source: &ApplicationSource) -> bool {
        self.permits_repo(&source.repo_url)
    }

    pub fn permits_repo(&self, url: &str) -> bool {
        let answers = self.spec.source_repos.iter().map(|rule| answer_for_repo(rule, url));
        answers.max() == Some(Answer::Allows)
    }

    pub fn permits_destination(&self, cluster: &Cluster, namespace: &str) -> bool {
        let in_scope =
            !self.spec.permit_only_project_scoped_clusters || cluster.project == self.metadata.name;
        let rules = self.spec.destinations.iter();
        let answers = rules.map(|rule| answer_for_destination(rule, cluster, namespace));
        in_scope && answers.max() == Some(Answer::Allows)
    }

    /// Namespaced kinds are permitted until a list says otherwise; cluster-scoped ones are not.
    pub fn permits_resource(&self, group: &str, kind: &str, name: &str, namespaced: bool) -> bool {
        let spec = &self.spec;
        if namespaced {
            let lists = |rules: &[KindPattern]| {
                rules.iter().any(|r| glob::matches(&r.kind, kind) && glob::matches(&r.group, group))
            };
            spec.namespace_resource_whitelist.as_deref().is_none_or(lists)
                && !lists(&spec.namespace_resource_blacklist)
        } else {
            let lists = |rules: &[ClusterResourceRestrictionItem]| {
                rules.iter().any(|rule| rule.matches(group, kind, name))
            };
            lists(&spec.cluster_resource_whitelist) && !lists(&spec.cluster_resource_blacklist)
        }
    }

    /// Whether an Application that lives in this namespace may use the project.
    pub fn permits_app_namespace(&self, app_namespace: &str, control_namespace: &str) -> bool {
        let listed = |pattern: &String| glob::matches_glob_or_regex(pattern, app_namespace);
        app_namespace.is_empty()
            || app_namespace == control_namespace
            || self.spec.source_namespaces.iter().any(listed)
    }
}

impl ClusterResourceRestrictionItem {
    fn matches(&self, group: &str, kind: &str, name: &str) -> bool {
        glob::matches(&self.kind, kind)
            && glob::matches(&self.group, group)
            && (self.name.is_empty() || glob::matches(&self.name, name))
    }
}

fn answer_for_repo(rule: &str, url: &str) -> Answer {
    let matches = |pattern: &str, url: &str| {
        let pattern = rule_spelling(pattern);
        Glob::new(&pattern).is_ok_and(|glob| glob.with_separator('/').matches(url))
    };

    match rule.trim().strip_prefix('!') {
        None if rule.trim() == "*" => Answer::Allows,
        None => Answer::of_match(!climbs(url) && matches(rule, &rule_spelling(url))),
        Some("*") => Answer::Forbids,
        // A user name, a default port or a detour through `..` must not get round a denial.
        Some(denied) => Answer::of_denial(
            matches(denied, &rule_spelling(url))
                || matches(denied, &RepoUrl::parse(url).canonical()),
        ),
    }
}

/// Whether the address could start inside a permitted path and end outside it.
fn climbs(url: &str) -> bool {
    let unescaped = url.to_lowercase().replace("%2e", ".").replace("%2f", "/");
    unescaped.contains(['?', '#', '\\']) || unescaped.split(['/', ':']).any(|part| part == "..")
}

fn answer_for_destination(rule: &ApplicationDestination, to: &Cluster, namespace: &str) -> Answer {
    let of_known = |pattern: &str, text: &str| match text {
        "" => Answer::Silent,
        _ => Answer::of(pattern, text),
    };
    let name = of_known(&rule.name, &to.name);
    let server = of_known(rule.server.trim_end_matches('/'), &to.server);

    match (name.max(server), Answer::of(&rule.namespace, namespace)) {
        // As in Argo CD, a cluster that is forbidden by name is forbidden in every namespace.
        _ if name == Answer::Forbids => Answer::Forbids,
        (Answer::Allows, Answer::Allows) => Answer::Allows,
        (Answer::Allows, Answer::Forbids) | (Answer::Forbids, Answer::Allows) => Answer::Forbids,
        _ => Answer::Silent,
    }
}
