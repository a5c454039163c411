//! Single sign-on: an OpenID Connect provider from `oidc.config`, or Dex from `dex.config`.

pub(crate) mod dex;
pub(crate) mod flow;
mod provider;
pub(crate) mod renewal;
mod settings;
#[cfg(test)]
mod tests;

use serde_json::Value;

use super::caller::TokenFacts;
use super::tokens::digest;
use super::{Caller, Origin};
use crate::json::Fields;

pub(crate) use provider::Providers;
pub(crate) use settings::SsoSettings;

/// The issuer of our envelope around an ID token, which adds groups from the user info endpoint.
pub(super) const WITH_GROUPS: &str = "argosy-sso";

/// `claims` are the verified claims of `token`.
pub(super) fn caller_from(token: &str, claims: &Value, scopes: &[&str]) -> Caller {
    let first_of = |paths: &[&str]| {
        paths.iter().map(|path| claims.text(path)).find(|text| !text.is_empty()).unwrap_or_default()
    };

    // Dex's own `sub` is opaque; policies name the user as the upstream provider does.
    let subject = first_of(&["federated_claims.user_id", "sub"]);
    // One payload can have several valid signatures, so only the payload names a session.
    let id = digest(token.split('.').nth(1).unwrap_or_default());
    let (issued_at, expires_at) = (claims.int("iat"), Some(claims.int("exp")));

    Caller {
        username: first_of(&["email", "federated_claims.user_id", "sub"]).to_owned(),
        issuer: claims.text("iss").to_owned(),
        groups: scopes.iter().flat_map(|scope| names(&claims[*scope])).collect(),
        token: TokenFacts { id, issued_at, expires_at, password_mark: None },
        ..Caller::new(subject, Origin::Provider)
    }
}

/// Providers send a lone group as a list or as text.
fn names(claim: &Value) -> Vec<String> {
    let items = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}
