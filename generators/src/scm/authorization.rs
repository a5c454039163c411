//! The header that tells a code host who asks.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{RequestBuilder, header::HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

/// Tells credentials apart without holding them.
pub(super) type Fingerprint = [u8; 32];

/// The header that says who asks, if any.
#[derive(Clone, Default)]
pub(crate) struct Authorization(Option<(&'static str, SecretString)>);

impl Authorization {
    pub(super) fn header(name: &'static str, scheme: &str, token: Option<SecretString>) -> Self {
        Self(token.map(|token| (name, format!("{scheme}{}", token.expose_secret()).into())))
    }

    pub(crate) fn bearer(token: Option<SecretString>) -> Self {
        Self::header("authorization", "Bearer ", token)
    }

    pub(super) fn basic(user: &str, password: Option<SecretString>) -> Self {
        let encode = |password: SecretString| {
            BASE64_STANDARD.encode(format!("{user}:{}", password.expose_secret()))
        };
        Self::header("authorization", "Basic ", password.map(encode).map(Into::into))
    }

    pub(super) fn fingerprint(&self) -> Fingerprint {
        Sha256::digest(self.0.as_ref().map_or("", |(_, value)| value.expose_secret())).into()
    }

    pub(super) fn sign(&self, request: RequestBuilder) -> RequestBuilder {
        let Some((name, value)) = &self.0 else { return request };
        match HeaderValue::from_str(value.expose_secret()) {
            Ok(mut header) => {
                header.set_sensitive(true);
                request.header(*name, header)
            }
            // Fails the request, which must not go out as an anonymous one that sees less.
            Err(_) => request.header(*name, value.expose_secret()),
        }
    }
}
