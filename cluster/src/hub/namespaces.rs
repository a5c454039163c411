//! A set of namespaces, as `--application-namespaces` spells it.

use std::collections::BTreeSet;
use std::str::FromStr;

use argosy_model::error_chain;
use argosy_model::glob::Glob;
use regex::Regex;

/// Comma-separated names, globs (`team-*`) and regular expressions (`/^team-\d+$/`).
#[derive(Debug, Clone, Default)]
pub struct Namespaces {
    names: BTreeSet<String>,
    globs: Vec<Glob>,
    expressions: Vec<Regex>,
}

#[derive(Debug, thiserror::Error)]
#[error("invalid namespace pattern {pattern:?}: {cause}")]
pub struct NamespacesError {
    pattern: String,
    cause: String,
}

impl Namespaces {
    pub fn contains(&self, namespace: &str) -> bool {
        self.names.contains(namespace)
            || self.globs.iter().any(|glob| glob.matches(namespace))
            || self.expressions.iter().any(|expression| expression.is_match(namespace))
    }

    /// What to watch: each name, which needs rights only there, or else all namespaces (`""`).
    pub fn scopes(&self) -> Vec<String> {
        if self.globs.is_empty() && self.expressions.is_empty() {
            self.names.iter().cloned().collect()
        } else {
            vec![String::new()]
        }
    }

    pub fn and(mut self, namespace: &str) -> Self {
        self.names.insert(namespace.into());
        self
    }

    pub fn union(mut self, other: &Self) -> Self {
        self.names.extend(other.names.iter().cloned());
        self.globs.extend(other.globs.iter().cloned());
        self.expressions.extend(other.expressions.iter().cloned());
        self
    }

    fn add(&mut self, pattern: &str) -> Result<(), String> {
        let is_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if let Some(expression) = pattern.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'))
        {
            self.expressions.push(Regex::new(expression).map_err(|error| error.to_string())?);
        } else if pattern.contains(['*', '?', '[', '{']) && !pattern.contains('/') {
            self.globs.push(Glob::new(pattern).map_err(|error| error_chain(&error))?);
        } else if pattern.chars().all(is_name) {
            self.names.insert(pattern.into());
        } else {
            return Err("expected a namespace's name, a glob or a /regular expression/".into());
        }

        Ok(())
    }
}

impl FromStr for Namespaces {
    type Err = NamespacesError;

    fn from_str(list: &str) -> Result<Self, NamespacesError> {
        let mut namespaces = Self::default();
        for pattern in list.split(',').map(str::trim).filter(|pattern| !pattern.is_empty()) {
            let invalid = |cause| NamespacesError { pattern: pattern.into(), cause };
            namespaces.add(pattern).map_err(invalid)?;
        }
        Ok(namespaces)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_globs_and_expressions_match() {
        let namespaces: Namespaces = r"ops, team-*,/^app-\d+$/".parse().unwrap();
        for (namespace, expected) in
            [("ops", true), ("team-a", true), ("app-12", true), ("app-x", false), ("ops2", false)]
        {
            assert_eq!(namespaces.contains(namespace), expected, "{namespace}");
        }
    }

    #[test]
    fn only_patterns_need_a_cluster_wide_watch() {
        let scopes = |list: &str| list.parse::<Namespaces>().unwrap().and("argocd").scopes();
        assert_eq!(scopes(""), ["argocd"]);
        assert_eq!(scopes("b,argocd"), ["argocd", "b"]);
        assert_eq!(scopes("b,c-*"), [""]);
    }

    #[test]
    fn a_pattern_that_can_match_nothing_is_refused() {
        for list in ["/(/", "a b", "/team-.*"] {
            assert!(list.parse::<Namespaces>().is_err(), "{list}");
        }
    }
}
