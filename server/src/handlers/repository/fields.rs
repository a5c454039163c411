//! A repository's fields, which have the same names in JSON and in its Secret.

use argosy_model::Secret;
use serde_json::{Value, json};

use super::Shelf;
use crate::json::{compact, is_zero};
use crate::names::without_password;
use crate::stored::Document;

const TEXTS: [&str; 7] =
    ["name", "project", "type", "username", "proxy", "noProxy", "githubAppEnterpriseBaseUrl"];
const NUMBERS: [&str; 3] = ["githubAppID", "githubAppInstallationID", "depth"];
const FLAGS: [&str; 7] = [
    "insecure",
    "insecureIgnoreHostKey",
    "enableLfs",
    "enableOCI",
    "forceHttpBasicAuth",
    "useAzureWorkloadIdentity",
    "insecureOCIForceHttp",
];
/// Written, and never shown.
pub(super) const CREDENTIALS: [&str; 7] = [
    "password",
    "bearerToken",
    "sshPrivateKey",
    "tlsClientCertData",
    "tlsClientCertKey",
    "githubAppPrivateKey",
    "gcpServiceAccountKey",
];
/// These decide who gets to see the credentials on their way.
pub(super) const ROUTING: [&str; 5] = [
    "proxy",
    "insecure",
    "insecureIgnoreHostKey",
    "insecureOCIForceHttp",
    "githubAppEnterpriseBaseUrl",
];

pub(super) fn shown(shelf: Shelf, secret: &Secret) -> Value {
    let text = |key: &str| secret.get(key).unwrap_or_default().trim();
    let mut shown =
        json!({if shelf.has_templates() { "url" } else { "repo" }: without_password(text("url"))});
    for key in TEXTS {
        shown[key] = without_password(text(key)).into();
    }
    for key in NUMBERS {
        shown[key] = text(key).parse::<i64>().ok().into();
    }
    for key in FLAGS {
        shown[key] = matches!(text(key).to_lowercase().as_str(), "true" | "t" | "1").into();
    }
    if text("type").is_empty() && !shelf.has_templates() {
        shown["type"] = "git".into();
    }
    compact(shown)
}

/// Replaces the fields that the API knows, and keeps the Secret's other keys.
pub(super) fn write(secret: &mut Document, given: &Value) {
    for key in [&TEXTS[..], &NUMBERS, &FLAGS, &CREDENTIALS].concat() {
        // The message for validation spells `OCI` as `Oci`.
        let found = given
            .as_object()
            .into_iter()
            .flatten()
            .find(|(name, _)| name.eq_ignore_ascii_case(key));
        match found.map(|(_, value)| value).filter(|value| !is_zero(value)) {
            Some(Value::String(text)) if *text == without_password(secret.get(key)) => {}
            Some(Value::String(text)) => secret.set(key, text),
            Some(other) => secret.set(key, other.to_string()),
            None => secret.set(key, ""),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::Message;

    #[test]
    fn every_field_is_stored_and_only_credentials_are_kept_back() {
        let message = Message::named("Repository");
        let mut given = json!({});
        for field in message
            .fields
            .iter()
            .filter(|field| !["repo", "connectionState", "inheritedCreds"].contains(&field.name))
        {
            message.set(&mut given, field.name, "1").unwrap();
        }
        let mut secret = Document::default();
        write(&mut secret, &given);
        assert_eq!(secret.data.len(), given.as_object().unwrap().len());

        given.as_object_mut().unwrap().retain(|name, _| {
            !["password", "Key", "Token", "CertData"].iter().any(|word| name.ends_with(word))
                || name == "insecureIgnoreHostKey"
        });
        assert_eq!(shown(Shelf::Repositories, &secret.to_secret("a")), given);
    }
}
