//! `argosy.dev/depends-on`.

use std::fmt;

use crate::names::annotation::DEPENDS_ON;
use crate::{Application, ObjectMeta, ObjectName};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Dependency {
    Named(ObjectName),
    /// The Applications with this label on the same destination cluster.
    Labelled(String, String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{DEPENDS_ON}: {0:?} is neither an Application's name nor a label=value term")]
pub struct DependencyError(String);

impl Dependency {
    /// A name without a namespace is in the dependent's own.
    pub fn all_of(dependent: &ObjectMeta) -> Result<Vec<Self>, DependencyError> {
        let terms = dependent.annotation(DEPENDS_ON).unwrap_or_default().split([',', '\n']);
        let terms = terms.map(str::trim).filter(|term| !term.is_empty());

        terms
            .map(|term| {
                Self::parse(term, &dependent.namespace).ok_or_else(|| DependencyError(term.into()))
            })
            .collect()
    }

    fn parse(term: &str, namespace: &str) -> Option<Self> {
        let is_word = |word: &str| {
            !word.is_empty()
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        };

        if let Some((label, value)) = term.split_once('=') {
            let (label, value) = (label.trim(), value.trim_start_matches('=').trim());
            return (is_word(label) && is_word(value))
                .then(|| Self::Labelled(label.into(), value.into()));
        }

        let (namespace, name) = term.split_once('/').unwrap_or((namespace, term));
        is_word(term).then(|| Self::Named(ObjectName::new(namespace, name)))
    }

    /// Whether it means this Application, the cluster aside.
    pub fn names(&self, app: &Application) -> bool {
        match self {
            Self::Named(name) => {
                (&name.namespace, &name.name) == (&app.metadata.namespace, &app.metadata.name)
            }
            Self::Labelled(label, value) => app.metadata.label(label) == Some(value),
        }
    }
}

impl fmt::Display for Dependency {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => formatter.write_str(&name.name),
            Self::Labelled(label, value) => write!(formatter, "{label}={value} on this cluster"),
        }
    }
}
