//! Why a source gave no manifests.

use std::fmt::Display;

use argosy_model::Unreadable;

pub(crate) type Result<T, E = SourceError> = std::result::Result<T, E>;

/// Each message is complete, and free of credentials. One failure is shared by all who waited for it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    #[error("repository {url} is not permitted in project {project}")]
    NotPermitted { project: String, url: String },
    /// The Application or a setting asks for something that cannot be done.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Settings(#[from] Unreadable),
    #[error("could not fetch {url}: {message}")]
    Fetch { url: String, message: String },
    #[error("could not push to {url}: {message}")]
    Push { url: String, message: String },
    #[error("unable to resolve revision {revision:?} in {url}")]
    UnknownRevision { url: String, revision: String },
    #[error(
        "{revision:?} is both a branch and a tag in {url}; \
         write refs/heads/{revision} or refs/tags/{revision}"
    )]
    AmbiguousRevision { url: String, revision: String },
    #[error("{revision} is not signed as the project requires: {message}")]
    Signature { revision: String, message: String },
    #[error("{path}: no such file or folder in the source")]
    NotFound { path: String },
    #[error("{path} leads outside the repository")]
    Outside { path: String },
    #[error("{path}: {message}")]
    File { path: String, message: String },
    #[error("{tool} failed: {message}")]
    Tool { tool: String, message: String },
    #[error("{0}")]
    Limit(String),
    #[error("the renderer at {socket} is unavailable: {message}")]
    Renderer { socket: String, message: String },
    /// The cache folder is full, damaged or gone.
    #[error("could not use the cache folder: {0}")]
    Storage(String),
    #[error("source {position} of {count}: {cause}")]
    InSource { position: usize, count: usize, cause: Box<SourceError> },
}

impl SourceError {
    /// Whether the same request may succeed later with nothing changed.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::InSource { cause, .. } => cause.is_transient(),
            Self::Settings(_)
            | Self::Fetch { .. }
            | Self::Push { .. }
            | Self::Renderer { .. }
            | Self::Storage(_) => true,
            _ => false,
        }
    }

    pub fn is_missing_revision(&self) -> bool {
        match self {
            Self::InSource { cause, .. } => cause.is_missing_revision(),
            other => matches!(other, Self::UnknownRevision { .. }),
        }
    }

    pub(crate) fn is_storage(&self) -> bool {
        match self {
            Self::InSource { cause, .. } => cause.is_storage(),
            other => matches!(other, Self::Storage(_)),
        }
    }

    pub(crate) fn file(path: impl Display, message: impl Display) -> Self {
        Self::File { path: path.to_string(), message: message.to_string() }
    }

    pub(crate) fn tool(tool: impl Display, message: impl Display) -> Self {
        Self::Tool { tool: tool.to_string(), message: message.to_string() }
    }

    pub(crate) fn storage(cause: impl Display) -> Self {
        Self::Storage(cause.to_string())
    }
}

/// Runs file and CPU work off the async threads. A panic fails only this caller.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|error| SourceError::tool("reading the source", error))?
}
