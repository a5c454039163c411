//! The tokens that we sign ourselves, with the key in `argocd-secret`.

use argosy_model::Config;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::Utc;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::accounts::IssuedToken;
use super::caller::TokenFacts;
use super::{Caller, Capability, Origin};
use crate::error::{CallError, Code, Outcome};
use crate::json::{Fields, compact};
use crate::stored::server_secret;

pub(crate) const ISSUER: &str = "argocd";
pub(crate) const SIGNING_KEY: &str = "server.secretkey";
/// How far ahead of ours a signer's clock may run. Expiry gets no such grace.
pub(super) const CLOCK_SKEW_SECONDS: u64 = 60;
const MAX_ID_LENGTH: usize = 256;

impl IssuedToken {
    /// An empty `id` gets a random one, and a token with no `lifetime` never expires.
    pub fn new(id: &str, lifetime: i64) -> Outcome<Self> {
        let iat = Utc::now().timestamp();
        let exp = iat.checked_add(lifetime).filter(|_| lifetime >= 0);
        let exp = exp.ok_or_else(|| CallError::invalid("expiresIn is out of range"))?;
        if id.len() > MAX_ID_LENGTH {
            return Err(CallError::invalid(format!("id is longer than {MAX_ID_LENGTH} bytes")));
        }

        let id = if id.is_empty() { random_text::<16>() } else { id.to_owned() };
        Ok(Self { id, iat, exp: (lifetime > 0).then_some(exp) })
    }

    pub fn claims(&self, subject: &str) -> Value {
        let Self { id, iat, exp } = self;
        compact(
            json!({"iss": ISSUER, "sub": subject, "jti": id, "iat": iat, "nbf": iat, "exp": exp}),
        )
    }
}

pub(crate) fn signing_key(config: &Config) -> Outcome<&str> {
    server_secret(config, SIGNING_KEY)
        .ok_or_else(|| Code::Unavailable.because("argocd-secret has no server.secretkey yet"))
}

pub(crate) fn sign(config: &Config, claims: &Value) -> Outcome<String> {
    EncodingKey::from_secret(signing_key(config)?.as_bytes())
        .and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::HS256), claims, &key))
        .map_err(|error| Code::Internal.caused_by(&error))
}

/// The claims of a token that we signed. Each use has its own issuer, so that a token made for
/// one cannot stand in for another.
pub(super) fn verify(config: &Config, token: &str, issuers: &[&str]) -> Outcome<Value> {
    let mut validation = Validation::new(Algorithm::HS256);
    validation.set_required_spec_claims(&["iss"]);
    validation.set_issuer(issuers);
    validation.validate_nbf = true;
    validation.leeway = CLOCK_SKEW_SECONDS;

    let key = signing_key(config).map_err(|error| refused(&error.message))?;
    DecodingKey::from_secret(key.as_bytes())
        .and_then(|key| jsonwebtoken::decode::<Value>(token, &key, &validation))
        .map(|token| token.claims)
        .map_err(|error| rejected(&error))
}

pub(super) fn caller_from(claims: &Value) -> Outcome<Caller> {
    let subject = claims.text("sub");
    let (subject, origin) = match subject.split(':').collect::<Vec<_>>()[..] {
        ["proj", project, role] => {
            (subject, Origin::ProjectRole { project: project.to_owned(), role: role.to_owned() })
        }
        [account, "login"] => (account, Origin::Account(Capability::Login)),
        [account] | [account, "apiKey"] => (account, Origin::Account(Capability::ApiKey)),
        _ => return Err(refused("the token's subject is unknown")),
    };

    let token = TokenFacts {
        id: claims.text("jti").to_owned(),
        issued_at: claims.int("iat"),
        expires_at: claims["exp"].as_i64(),
        password_mark: claims["pwd"].as_str().map(str::to_owned),
    };
    Ok(Caller { token, ..Caller::new(subject, origin) })
}

/// The `argocd` command line looks for the first two words, to suggest a new login.
pub(super) fn refused(reason: &str) -> CallError {
    Code::Unauthenticated.because(format!("invalid session: {reason}"))
}

pub(super) fn rejected(error: &jsonwebtoken::errors::Error) -> CallError {
    use jsonwebtoken::errors::ErrorKind;
    refused(match error.kind() {
        ErrorKind::ExpiredSignature => "the token is expired",
        ErrorKind::ImmatureSignature => "the token is not valid yet",
        ErrorKind::InvalidAudience => "the token is meant for another audience",
        ErrorKind::InvalidIssuer => "the token is from another issuer",
        ErrorKind::InvalidSignature => "the token's signature is wrong",
        ErrorKind::MissingRequiredClaim(_) => "the token lacks a required claim",
        _ => "the token is malformed or unsigned",
    })
}

/// `N` random bytes, in a form that is safe in a URL.
pub(crate) fn random_text<const N: usize>() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; N]>())
}

pub(crate) fn digest(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}
