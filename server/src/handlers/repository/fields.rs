//! A repository's fields, which have the same names in JSON and in its Secret.

use argosy_model::Secret;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::RepositoryKind;
use crate::error::Outcome;
use crate::json::is_zero;
use crate::names::without_password;
use crate::stored::Document;

const TEXTS: [&str; 10] = [
    "name",
    "project",
    "type",
    "username",
    "proxy",
    "noProxy",
    "githubAppEnterpriseBaseUrl",
    "azureServicePrincipalClientId",
    "azureServicePrincipalTenantId",
    "azureActiveDirectoryEndpoint",
];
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
pub(super) const CREDENTIALS: [&str; 8] = [
    "password",
    "bearerToken",
    "sshPrivateKey",
    "tlsClientCertData",
    "tlsClientCertKey",
    "githubAppPrivateKey",
    "gcpServiceAccountKey",
    "azureServicePrincipalClientSecret",
];
/// These decide who gets to see the credentials on their way.
pub(super) const ROUTING: [&str; 6] = [
    "proxy",
    "insecure",
    "insecureIgnoreHostKey",
    "insecureOCIForceHttp",
    "githubAppEnterpriseBaseUrl",
    "azureActiveDirectoryEndpoint",
];

pub(super) fn shown<T: DeserializeOwned>(kind: RepositoryKind, secret: &Secret) -> Outcome<T> {
    let text = |key: &str| secret.get(key).unwrap_or_default().trim();
    let address = if kind.has_templates() { "url" } else { "repo" };
    let mut shown = Value::from_iter([(address, without_password(text("url")))]);
    for key in TEXTS {
        shown[key] = without_password(text(key)).into();
    }

    for key in NUMBERS {
        shown[key] = text(key).parse::<i64>().ok().into();
    }

    for key in FLAGS {
        shown[key] = matches!(text(key).to_lowercase().as_str(), "true" | "t" | "1").into();
    }

    if text("type").is_empty() && !kind.has_templates() {
        shown["type"] = "git".into();
    }
    Ok(argosy_model::parse_value(shown)?)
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
    use serde_json::json;

    use super::*;
    use crate::json::to_json;
    use crate::messages::Repository;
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
            !["password", "Key", "Token", "CertData", "Secret"]
                .iter()
                .any(|word| name.ends_with(word))
                || name == "insecureIgnoreHostKey"
        });
        let shown: Repository =
            shown(RepositoryKind::Repositories, &secret.to_secret("a")).unwrap();
        assert_eq!(to_json(&shown), given);
    }
}
