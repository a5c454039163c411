//! The build environment: `ARGOCD_APP_NAME` and its kin.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::context::Context;
use crate::address::printable;

const NAMES: [&str; 11] = [
    "ARGOCD_APP_NAME",
    "ARGOCD_APP_NAMESPACE",
    "ARGOCD_APP_PROJECT_NAME",
    "ARGOCD_APP_REVISION",
    "ARGOCD_APP_REVISION_SHORT",
    "ARGOCD_APP_REVISION_SHORT_8",
    "ARGOCD_APP_SOURCE_PATH",
    "ARGOCD_APP_SOURCE_REPO_URL",
    "ARGOCD_APP_SOURCE_TARGET_REVISION",
    "KUBE_VERSION",
    "KUBE_API_VERSIONS",
];

impl Context<'_> {
    pub fn variable(&self, name: &str) -> Option<Cow<'_, str>> {
        let (app, revision) = (self.request.app, self.checkout.revision.as_str());
        let cluster = self.request.capabilities.as_deref();
        Some(Cow::Borrowed(match name {
            "ARGOCD_APP_NAME" => self.request.instance_name,
            "ARGOCD_APP_NAMESPACE" => &app.spec.destination.namespace,
            "ARGOCD_APP_PROJECT_NAME" => app.spec.project_name(),
            "ARGOCD_APP_REVISION" => revision,
            "ARGOCD_APP_REVISION_SHORT" => revision.get(..7).unwrap_or(revision),
            "ARGOCD_APP_REVISION_SHORT_8" => revision.get(..8).unwrap_or(revision),
            "ARGOCD_APP_SOURCE_PATH" => &self.source.path,
            "ARGOCD_APP_SOURCE_REPO_URL" => return Some(printable(&self.source.repo_url).into()),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => &self.source.target_revision,
            "KUBE_VERSION" => cluster.map_or("", |cluster| &cluster.kube_version),
            "KUBE_API_VERSIONS" => cluster.map_or("", |cluster| &cluster.api_versions),
            _ => return None,
        }))
    }

    pub fn environment(&self) -> BTreeMap<String, String> {
        NAMES
            .into_iter()
            .filter_map(|name| Some((name.into(), self.variable(name)?.into())))
            .collect()
    }

    pub fn substitute(&self, text: &str) -> String {
        substitute(text, |name| self.variable(name))
    }
}

/// Replaces `$NAME` and `${NAME}`, unknown ones by nothing, and `$$` by `$`.
fn substitute<'a>(mut text: &str, variable: impl Fn(&str) -> Option<Cow<'a, str>>) -> String {
    let mut output = String::new();
    while let Some((before, after)) = text.split_once('$') {
        output.push_str(before);
        let (name, rest) = split_name(after);
        match name {
            None | Some("$") => output.push('$'),
            Some(name) => output.push_str(&variable(name).unwrap_or_default()),
        }
        text = rest;
    }

    output + text
}

/// The name after a `$`, by the shell's rules: a digit or a sign such as `*` is a whole name.
fn split_name(text: &str) -> (Option<&str>, &str) {
    if let Some(braced) = text.strip_prefix('{') {
        let (name, rest) = braced.split_once('}').unwrap_or(("", braced));
        return (Some(name), rest);
    }

    let length = if text.starts_with(|c: char| c.is_ascii_digit() || "*#$@!?-".contains(c)) {
        1
    } else {
        text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
    };
    let (name, rest) = text.split_at(length);
    ((length > 0).then_some(name), rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_replaced_as_a_shell_would() {
        for (text, expected) in [
            ("$A/${A}b", "a/ab"),
            ("$$A costs $$5", "$A costs $5"),
            ("$UNSET|$Ab|$12", "||2"),
            ("a$ $é end$", "a$ $é end$"),
        ] {
            assert_eq!(substitute(text, |name| (name == "A").then_some("a".into())), expected);
        }
    }
}
