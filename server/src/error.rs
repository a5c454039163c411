//! Why a call failed, in the terms that both protocols use.

use argosy_cluster::ApiError;
use argosy_model::error_chain;
use axum::http::StatusCode;

pub type Outcome<T> = Result<T, CallError>;

/// gRPC's status codes. REST replies carry the number too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidArgument = 3,
    DeadlineExceeded = 4,
    NotFound = 5,
    AlreadyExists = 6,
    PermissionDenied = 7,
    ResourceExhausted = 8,
    FailedPrecondition = 9,
    Aborted = 10,
    Unimplemented = 12,
    Internal = 13,
    Unavailable = 14,
    Unauthenticated = 16,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct CallError {
    pub code: Code,
    pub status: StatusCode,
    pub message: String,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> CallError {
        CallError { code: self, status: self.http_status(), message: message.into() }
    }

    pub fn caused_by(self, error: &dyn std::error::Error) -> CallError {
        self.because(error_chain(error))
    }

    fn http_status(self) -> StatusCode {
        match self {
            Self::InvalidArgument | Self::FailedPrecondition => StatusCode::BAD_REQUEST,
            Self::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::AlreadyExists | Self::Aborted => StatusCode::CONFLICT,
            Self::PermissionDenied => StatusCode::FORBIDDEN,
            Self::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
            Self::Unimplemented => StatusCode::NOT_IMPLEMENTED,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
        }
    }
}

impl CallError {
    pub fn invalid(message: impl Into<String>) -> Self {
        Code::InvalidArgument.because(message)
    }

    /// Gives no detail, so that it cannot tell a missing object from a forbidden one.
    pub fn denied() -> Self {
        Code::PermissionDenied.because("permission denied")
    }

    pub fn not_found(kind: &str, name: &str) -> Self {
        Code::NotFound.because(format!("{kind} {name:?} not found"))
    }

    /// Puts the step that failed before the cause.
    pub fn during(self, step: &str) -> Self {
        Self { message: format!("{step}: {}", self.message), ..self }
    }

    pub(crate) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl From<ApiError> for CallError {
    fn from(error: ApiError) -> Self {
        // A 401 concerns the operator's credentials, and must not end the caller's session.
        let code = match error.code() {
            Some(400 | 413 | 415 | 422) => Code::InvalidArgument,
            Some(403) => Code::PermissionDenied,
            Some(404) => Code::NotFound,
            Some(409) if error.reason() == "AlreadyExists" => Code::AlreadyExists,
            Some(409) => Code::Aborted,
            _ => Code::Unavailable,
        };
        code.caused_by(&error)
    }
}

impl From<argosy_model::ParseError> for CallError {
    fn from(error: argosy_model::ParseError) -> Self {
        Code::InvalidArgument.caused_by(&error)
    }
}

impl From<tokio::task::JoinError> for CallError {
    fn from(error: tokio::task::JoinError) -> Self {
        tracing::error!(%error, "a call crashed");
        Code::Internal.because("the call crashed; the operator's log has the cause")
    }
}

impl From<argosy_sources::SourceError> for CallError {
    fn from(error: argosy_sources::SourceError) -> Self {
        if error.is_transient() { Code::Unavailable } else { Code::FailedPrecondition }
            .caused_by(&error)
    }
}
