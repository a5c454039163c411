//! Local accounts: declared in `argocd-cm`, with passwords and tokens in `argocd-secret`.

use argosy_model::Config;
use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use super::Capability;
use crate::error::{Code, Outcome};
use crate::stored::{Document, server_secret};

pub(crate) const ADMIN: &str = "admin";

pub(crate) struct Account<'a> {
    pub name: &'a str,
    config: &'a Config,
}

/// The record of an API token, whose removal revokes it. Project roles use the same form.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct IssuedToken {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    pub iat: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exp: Option<i64>,
}

impl<'a> Account<'a> {
    pub fn find(config: &'a Config, name: &'a str) -> Option<Self> {
        let declared = || {
            let plain = !name.is_empty() && !name.contains(['.', ':']);
            plain && config.setting(&format!("accounts.{name}")).is_some()
        };
        (name == ADMIN || declared()).then_some(Self { name, config })
    }

    pub fn all(config: &'a Config) -> Vec<Self> {
        let declared = config.settings().keys().filter_map(|key| key.strip_prefix("accounts."));
        let names = [ADMIN].into_iter().chain(declared.filter(|name| *name != ADMIN));
        names.filter_map(|name| Self::find(config, name)).collect()
    }

    /// A value that is neither true nor false disables the account.
    pub fn is_enabled(&self) -> bool {
        let keys = [key(self.name, "enabled"), format!("accounts.{}.enabled", self.name)];
        keys.iter().all(|key| self.config.allows(key, self.config.setting(key).is_none()))
    }

    pub fn can(&self, capability: Capability) -> bool {
        let listed = self.config.setting(&format!("accounts.{}", self.name)).unwrap_or_default();
        (self.name == ADMIN && capability == Capability::Login)
            || listed.split(',').any(|word| word.trim() == capability.as_str())
    }

    pub fn password_hash(&self) -> Option<&'a str> {
        server_secret(self.config, &key(self.name, "password"))
    }

    pub fn password_changed_at(&self) -> Option<i64> {
        let text = server_secret(self.config, &key(self.name, "passwordMtime"))?;
        DateTime::parse_from_rfc3339(text.trim()).ok().map(|time| time.timestamp())
    }

    pub fn tokens(&self) -> Vec<IssuedToken> {
        let text = server_secret(self.config, &key(self.name, "tokens"));
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

pub(crate) fn key(account: &str, field: &str) -> String {
    if account == ADMIN { format!("admin.{field}") } else { format!("accounts.{account}.{field}") }
}

pub(crate) fn store_password(secret: &mut Document, account: &str, hash: &str) {
    secret.set(&key(account, "password"), hash);
    let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
    secret.set(&key(account, "passwordMtime"), now);
}

pub(crate) fn edit_tokens(
    secret: &mut Document,
    account: &str,
    change: &dyn Fn(&mut Vec<IssuedToken>) -> Outcome<()>,
) -> Outcome<()> {
    let key = key(account, "tokens");
    let mut tokens = match secret.get(&key) {
        "" | "null" => Vec::new(),
        text => serde_json::from_str(text).map_err(|_| {
            Code::FailedPrecondition.because(format!("{key} in argocd-secret is not a token list"))
        })?,
    };

    change(&mut tokens)?;
    secret.set(&key, crate::json::to_json(&tokens).to_string());
    Ok(())
}
