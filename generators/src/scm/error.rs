//! How a call to a code host fails, and which failures mean that something is not there.

use argosy_model::Time;
use reqwest::StatusCode;

#[derive(Debug, thiserror::Error)]
pub(crate) enum HostError {
    #[error("could not reach {url}")]
    Unreachable { url: String, source: reqwest::Error },
    #[error("{url} answered {status}{explanation}")]
    Refused { url: String, status: StatusCode, explanation: String },
    #[error("{origin} has reached its rate limit, and is not asked again before {until}")]
    RateLimited { origin: String, until: Time },
    #[error("the answer from {url} cannot be used: {problem}")]
    Unusable { url: String, problem: String },
}

impl HostError {
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused { status: StatusCode::NOT_FOUND, .. })
    }

    pub(super) fn unusable(
        url: &(impl ToString + ?Sized),
        problem: &(impl ToString + ?Sized),
    ) -> Self {
        Self::Unusable { url: url.to_string(), problem: problem.to_string() }
    }
}

/// Turns "not found" into `None`.
pub(super) fn found<T>(answer: Result<T, HostError>) -> Result<Option<T>, HostError> {
    match answer {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

/// Turns "no such path" into `None`. Hosts answer 404 for a missing repository or commit too, and
/// tell the two apart only in words.
pub(super) fn found_path<T>(answer: Result<T, HostError>) -> Result<Option<T>, HostError> {
    const ABOUT_MORE_THAN_THE_PATH: [&str; 8] = [
        "no commit found",
        "commit not found",
        "project not found",
        "repository not found",
        "no longer have access",
        "may not have access",
        "tf401019",
        "tf401175",
    ];

    let doubtful = |error: &HostError| {
        let HostError::Refused { explanation, .. } = error else { return false };
        ABOUT_MORE_THAN_THE_PATH.iter().any(|words| explanation.to_lowercase().contains(words))
    };
    match answer {
        Err(error) if doubtful(&error) => Err(error),
        answer => found(answer),
    }
}
