//! One HTTP exchange with an API server: its deadline, its fence and its few retries.

use std::fmt::Write;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WARNING};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Client;
use crate::ApiError;
use crate::resource::escape;
use crate::transport::Response;

/// Longer than the 34 s after which the server gives up on a write, so that its reason arrives.
const DEADLINE: Duration = Duration::from_secs(40);
const ATTEMPTS: u32 = 6;
const LONGEST_PAUSE: u64 = 5;
pub(crate) const JSON: &str = "application/json";

/// A path, and the parameters that are not empty.
pub(crate) struct Query(String);

impl Query {
    pub fn new(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            let separator = if self.0.contains('?') { '&' } else { '?' };
            let _ = write!(self.0, "{separator}{name}={}", escape(value));
        }
        self
    }
}

pub(crate) struct Call {
    method: Method,
    query: Query,
    headers: HeaderMap,
    body: Bytes,
    /// Whether it can change something.
    lasting: bool,
}

impl Call {
    pub fn read(query: Query, accept: &'static str) -> Self {
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
        Self { method: Method::GET, query, headers, body: Bytes::new(), lasting: false }
    }

    pub fn write(method: Method, query: Query, content: (&'static str, &Value)) -> Self {
        let (content_type, body) = content;
        let mut call = Self::read(query, JSON);
        call.headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        Self { method, body: encode(body, content_type), lasting: true, ..call }
    }

    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { lasting: !dry_run, ..self }
    }
}

/// The server reads an apply patch as YAML, which forbids or folds some characters that JSON
/// leaves bare. They can only occur inside strings, where both languages know `\u` escapes.
fn encode(body: &Value, content_type: &str) -> Bytes {
    let is_special = |c| {
        matches!(
            c,
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
    };

    let text = body.to_string();
    if !content_type.ends_with("yaml") || !text.contains(is_special) {
        return text.into();
    }

    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_special(c) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }

    escaped.into()
}

pub(crate) struct Reply {
    pub body: Bytes,
    pub warnings: Vec<String>,
}

impl Reply {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        serde_json::from_slice(&self.body).map_err(ApiError::malformed)
    }
}

impl Client {
    pub(crate) async fn call(&self, call: Call) -> Result<Reply, ApiError> {
        let exchange = Box::pin(self.within_deadline(async {
            let response = self.respond(&call).await?;
            let warnings = response.headers.get_all(WARNING).iter().map(warning_text).collect();
            Ok(Reply { warnings, body: response.body.collect().await? })
        }));
        if call.lasting { self.guard.write(exchange).await } else { exchange.await }
    }

    /// For an answer without end: the deadline covers only its headers.
    pub(crate) async fn open(&self, call: Call) -> Result<Response, ApiError> {
        Box::pin(self.within_deadline(self.respond(&call))).await
    }

    async fn within_deadline<T>(
        &self,
        exchange: impl Future<Output = Result<T, ApiError>>,
    ) -> Result<T, ApiError> {
        let timeout = || ApiError::Timeout { server: self.server().into(), deadline: DEADLINE };
        tokio::time::timeout(DEADLINE, exchange).await.map_err(|_| timeout())?
    }

    /// Repeats only what the server says that it did not begin, so writes are safe to repeat.
    async fn respond(&self, call: &Call) -> Result<Response, ApiError> {
        let mut attempt = 1;
        loop {
            let started = Instant::now();
            let response = self.attempt(call).await?;
            self.pace.note(started.elapsed(), response.status == StatusCode::TOO_MANY_REQUESTS);
            if response.status.is_success() {
                return Ok(response);
            }
            let (code, pause) = (response.status.as_u16(), requested_pause(&response));
            let error = ApiError::from_reply(code, &response.body.collect().await?);
            tokio::time::sleep(pause.filter(|_| attempt < ATTEMPTS).ok_or(error)?).await;
            if call.lasting {
                self.guard.check()?;
            }
            attempt += 1;
        }
    }

    async fn attempt(&self, call: &Call) -> Result<Response, ApiError> {
        let mut headers = call.headers.clone();
        if let Some(user) = &self.impersonated {
            let invalid = |_| ApiError::InvalidRequest(format!("{user:?} is not a user name"));
            headers.insert("impersonate-user", HeaderValue::from_str(user).map_err(invalid)?);
        }
        self.transport.send(&call.method, &call.query.0, &headers, &call.body).await
    }
}

fn requested_pause(response: &Response) -> Option<Duration> {
    let seconds = response.headers.get(RETRY_AFTER).and_then(|v| v.to_str().ok()?.parse().ok());
    (response.status == StatusCode::TOO_MANY_REQUESTS)
        .then(|| Duration::from_secs(seconds.unwrap_or(1).min(LONGEST_PAUSE)))
}

/// The text of a header such as `299 - "unknown field \"spec.x\""`.
fn warning_text(header: &HeaderValue) -> String {
    let header = String::from_utf8_lossy(header.as_bytes());
    let quoted = header.splitn(3, ' ').nth(2).unwrap_or_default();
    serde_json::from_str(quoted).unwrap_or_else(|_| header.into_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn warnings_lose_their_code_and_quotes() {
        let header = HeaderValue::from_static(r#"299 - "unknown field \"spec.x\"""#);
        assert_eq!(warning_text(&header), r#"unknown field "spec.x""#);
    }

    #[test]
    fn an_apply_patch_escapes_what_yaml_would_change() {
        let body = json!({"a": "x\u{85}\u{7f}é"});
        assert_eq!(encode(&body, "application/apply-patch+yaml"), r#"{"a":"x\u0085\u007fé"}"#);
    }

    #[test]
    fn queries_escape_values_and_drop_empty_ones() {
        let query = Query::new("/p").with("a", "").with("b", "x=1&y").with("c", "2");
        assert_eq!(query.0, "/p?b=x%3D1%26y&c=2");
    }
}
