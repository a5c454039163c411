//! Looks things up by `group/Kind`, or by `Kind` alone in the core group.

use std::collections::HashMap;

use argosy_model::glob::Glob;
use serde_json::Value;

pub(crate) fn kind_of(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap_or_default();
    match object["apiVersion"].as_str().and_then(|version| version.split_once('/')) {
        Some((group, _)) => format!("{group}/{kind}"),
        None => kind.to_owned(),
    }
}

/// An exact name wins over every pattern, and a longer pattern over a shorter one.
pub(crate) struct ByKind<T> {
    exact: HashMap<String, T>,
    patterns: Vec<(usize, Glob, T)>,
}

impl<T> ByKind<T> {
    pub fn get(&self, kind: &str) -> Option<&T> {
        let by_pattern = || self.patterns.iter().find(|(_, pattern, _)| pattern.matches(kind));
        self.exact.get(kind).or_else(|| by_pattern().map(|(_, _, value)| value))
    }
}

impl<T> FromIterator<(String, T)> for ByKind<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        let mut index = Self { exact: HashMap::new(), patterns: Vec::new() };
        for (kind, value) in entries {
            match kind.contains(['*', '?', '[', '{']).then(|| Glob::new(&kind)) {
                Some(Ok(pattern)) => index.patterns.push((kind.len(), pattern, value)),
                _ => drop(index.exact.insert(kind, value)),
            }
        }

        index.patterns.sort_by_key(|(length, ..)| std::cmp::Reverse(*length));
        index
    }
}
