//! What a call to an API server can fail with.

use std::time::Duration;

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    /// The server answered, and refused.
    #[error("{message}")]
    Status { code: u16, reason: String, message: String },
    #[error("could not reach {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("{server} did not answer within {}s", deadline.as_secs())]
    Timeout { server: String, deadline: Duration },
    #[error("could not get credentials for {server}: {cause}")]
    Credentials { server: String, cause: String },
    #[error("could not read the API server's answer: {0}")]
    Malformed(String),
    #[error("invalid request: {0}")]
    InvalidRequest(String),
    /// The work is, or may soon be, another replica's. Abandon it without recording a failure.
    #[error("this replica may not write: its Lease has lapsed, or it has handed the work over")]
    Fenced,
    #[error("nothing is written in read-only mode")]
    ReadOnly,
}

impl ApiError {
    /// The HTTP status, if the server answered.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Status { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    pub fn is_forbidden(&self) -> bool {
        self.code() == Some(403)
    }

    /// The API server, etcd and the connection between them each have their own words for it.
    pub fn is_too_large(&self) -> bool {
        let signs = ["request is too large", "larger than max"];
        self.code() == Some(413) || signs.iter().any(|sign| self.message().contains(sign))
    }

    /// Kubernetes' word for the refusal, such as `AlreadyExists`; empty if there was no answer.
    pub fn reason(&self) -> &str {
        match self {
            Self::Status { reason, .. } => reason,
            _ => "",
        }
    }

    pub fn message(&self) -> String {
        self.to_string()
    }

    /// Reads a `Status` object, or whatever a proxy sent in its place.
    pub(crate) fn from_reply(http_code: u16, body: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Status {
            code: Option<u16>,
            #[serde(default)]
            reason: String,
            message: String,
        }

        if let Ok(Status { code, reason, message }) = serde_json::from_slice(body) {
            return Self::Status { code: code.unwrap_or(http_code), reason, message };
        }

        let text: String = String::from_utf8_lossy(body).trim().chars().take(300).collect();
        let message = format!("the server answered {http_code}: {text}");
        Self::Status { code: http_code, reason: String::new(), message }
    }

    pub(crate) fn malformed(cause: impl std::fmt::Display) -> Self {
        Self::Malformed(cause.to_string())
    }
}
