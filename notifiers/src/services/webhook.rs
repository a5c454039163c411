//! Any HTTP endpoint.

use argosy_scripts::tera::Escape;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use sha2::Sha256;

use super::{Attempt, Failure, Kind, http};
use crate::fields::Fields;

pub(super) const KIND: Kind = Kind {
    name: "webhook",
    required_settings: &["url"],
    other_settings: &["headers", "basicAuth", "signingSecret", "signatureHeader"],
    fields: &["method", "path", "body"],
    rate: 200.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let (settings, fields) = (attempt.settings(), attempt.fields());
    let body = if fields.is_set() { fields.text("body") } else { attempt.content.message.clone() };
    let method = fields.text_or("method", "GET").to_uppercase();
    let method = Method::from_bytes(method.as_bytes())
        .map_err(|_| Failure::Permanent(format!("{method:?} is not an HTTP method")))?;
    let url = http::join(&settings.text("url"), &fields.text("path"));
    let request = attempt.request(method, &url)?.headers(headers(attempt, &body)?);
    http::call(with_basic_auth(request, settings).body(body)).await.map(drop)
}

pub(super) fn with_basic_auth(request: RequestBuilder, settings: Fields) -> RequestBuilder {
    match settings.get("basicAuth") {
        auth if auth.is_set() => {
            request.basic_auth(auth.text("username"), Some(auth.text("password")))
        }
        _ => request,
    }
}

fn headers(attempt: &Attempt, body: &str) -> Result<HeaderMap, Failure> {
    let settings = attempt.settings();
    let mut pairs = vec![("Idempotency-Key".to_owned(), attempt.id.to_owned())];
    let is_document = |json: Value| json.is_object() || json.is_array();
    if !attempt.service.legacy && serde_json::from_str(body).is_ok_and(is_document) {
        pairs.push((CONTENT_TYPE.to_string(), "application/json".to_owned()));
    }

    if settings.get("signingSecret").is_set() {
        let header = settings.text_or("signatureHeader", "X-Hub-Signature-256");
        pairs.push((header, signature(&settings.text("signingSecret"), body)));
    }

    pairs.extend(
        settings.get("headers").items().map(|item| (item.text("name"), item.text("value"))),
    );

    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        let invalid = || Failure::retry(format!("the header {name:?} is not valid in HTTP"));
        let value = HeaderValue::from_bytes(value.trim().as_bytes()).map_err(|_| invalid())?;
        headers.insert(HeaderName::try_from(&name).map_err(|_| invalid())?, value);
    }

    Ok(headers)
}

fn signature(secret: &str, body: &str) -> String {
    // HMAC takes a key of any length.
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes());
    let tag = mac.map(|mac| hex::encode(mac.chain_update(body).finalize().into_bytes()));
    format!("sha256={}", tag.unwrap_or_default())
}
