//! Why a generator, or one of its elements, gave no Application.

use std::fmt;

use argosy_cluster::ApiError;
use argosy_model::error_chain;
use argosy_sources::SourceError;

use crate::{scm::HostError, template::RenderError};

/// One thing that went wrong in a set. While a set has any, it deletes nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The generator, element or Application concerned.
    pub subject: String,
    pub cause: String,
    pub stage: Stage,
}

/// How far the subject of a [`Failure`] got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The generator needs a cluster or a service that this run may not ask.
    Unavailable,
    Generating,
    Rendering,
    Validating,
    Writing,
}

impl Failure {
    pub(crate) fn new(stage: Stage, subject: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { subject: subject.into(), cause: cause.into(), stage }
    }

    pub(crate) fn of(subject: impl Into<String>, error: &GeneratorError) -> Self {
        let offline = matches!(error, GeneratorError::Offline(_));
        let stage = if offline { Stage::Unavailable } else { Stage::Generating };
        Self::new(stage, subject, error_chain(error))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.subject, self.cause)
    }
}

/// A set did not generate completely.
#[derive(Debug, thiserror::Error)]
#[error("{}", summary(.0))]
pub struct GenerateError(pub Vec<Failure>);

/// The first few failures, short enough for a condition.
pub(crate) fn summary(failures: &[Failure]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<_> =
        failures.iter().take(SHOWN).map(|f| shortened(&f.to_string(), 1000)).collect();
    match failures.len() - shown.len() {
        0 => shown.join("; "),
        more => format!("{}; and {more} more", shown.join("; ")),
    }
}

pub(crate) fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum GeneratorError {
    /// The generator, or what it refers to, is wrong.
    #[error("{0}")]
    Invalid(String),
    #[error("{0} cannot be read offline")]
    Offline(&'static str),
    #[error(transparent)]
    Template(#[from] RenderError),
    #[error(transparent)]
    Git(#[from] SourceError),
    #[error(transparent)]
    Host(#[from] HostError),
    #[error(transparent)]
    Kubernetes(#[from] ApiError),
}

impl GeneratorError {
    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::Invalid(message.to_string())
    }
}
