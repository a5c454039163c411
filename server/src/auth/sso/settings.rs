//! `oidc.config`, or the same settings for the Dex that `dex.config` describes.

use argosy_model::{Config, yaml};
use serde::Deserialize;
use serde_json::Value;

use super::dex;
use crate::error::{CallError, Code, Outcome};

/// Has no `Debug`, since it holds the client secret.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are the keys of oidc.config")]
pub(crate) struct SsoSettings {
    pub name: String,
    pub issuer: String,
    #[serde(rename = "clientID")]
    pub client_id: String,
    pub client_secret: String,
    #[serde(rename = "cliClientID")]
    pub cli_client_id: String,
    pub requested_scopes: Vec<String>,
    #[serde(rename = "requestedIDTokenClaims")]
    pub requested_claims: Value,
    #[serde(rename = "logoutURL")]
    pub logout_url: String,
    #[serde(rename = "rootCA")]
    pub root_ca: String,
    pub allowed_audiences: Vec<String>,
    pub skip_audience_check_when_token_has_no_audience: bool,
    pub enable_user_info_groups: bool,
    pub user_info_path: String,
    pub domain_hint: String,
    pub refresh_token_threshold: String,
    pub azure: AzureSettings,
    #[serde(skip)]
    pub insecure: bool,
    #[serde(skip)]
    pub through_dex: bool,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AzureSettings {
    pub use_workload_identity: bool,
}

impl SsoSettings {
    pub fn read(config: &Config) -> Outcome<Option<Self>> {
        let insecure = config.allows("oidc.tls.insecure.skip.verify", false);
        let settings = match expanded(config, "oidc.config")? {
            Some(value) => Some(Self::from_oidc_config(value)?),
            None => dex::client_settings(config)?,
        };
        Ok(settings.map(|settings| Self { insecure, ..settings }))
    }

    fn from_oidc_config(mut value: Value) -> Outcome<Self> {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|_, field| !field.is_null());
            // Some providers' client ids are all digits, which YAML reads as a number.
            for id in fields.values_mut().filter(|field| field.is_number()) {
                *id = id.to_string().into();
            }
        }

        let settings: Self = serde_path_to_error::deserialize(value).map_err(|error| {
            unusable("oidc.config", &format!("{} has the wrong type", error.path()))
        })?;
        if settings.issuer.is_empty() || settings.client_id.is_empty() {
            return Err(unusable("oidc.config", "it needs an issuer and a clientID"));
        }
        if !settings.refresh_token_threshold.is_empty() && settings.renews_within().is_none() {
            return Err(unusable(
                "oidc.config",
                "refreshTokenThreshold must be a duration, such as 2m",
            ));
        }
        Ok(settings)
    }

    /// How long before its end a session is renewed, if at all.
    pub fn renews_within(&self) -> Option<std::time::Duration> {
        argosy_model::duration::parse(&self.refresh_token_threshold).ok()
    }

    pub fn scopes(&self) -> Vec<&str> {
        if self.requested_scopes.is_empty() {
            return vec!["openid", "profile", "email", "groups"];
        }
        self.requested_scopes.iter().map(String::as_str).collect()
    }

    pub fn audiences(&self) -> Vec<&str> {
        let audiences = match &self.allowed_audiences[..] {
            [] => vec![&self.client_id, &self.cli_client_id],
            listed => listed.iter().collect(),
        };
        audiences.into_iter().map(String::as_str).filter(|name| !name.is_empty()).collect()
    }
}

/// A YAML setting, with each `$reference` to a Secret replaced by its value.
pub(super) fn expanded(config: &Config, key: &str) -> Outcome<Option<Value>> {
    let Some(text) = config.setting(key).filter(|text| !text.trim().is_empty()) else {
        return Ok(None);
    };

    let mut value = yaml::read_value(text).map_err(|error| unusable(key, &error.to_string()))?;
    if !value.is_object() {
        return Err(unusable(key, "expected a YAML map"));
    }

    expand(config, &mut value);
    Ok(Some(value))
}

fn expand(config: &Config, value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with('$') => *text = config.expand_secret(text),
        Value::Array(items) => items.iter_mut().for_each(|item| expand(config, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| expand(config, field)),
        _ => {}
    }
}

pub(super) fn unusable(key: &str, problem: &str) -> CallError {
    Code::FailedPrecondition.because(format!("{key} in argocd-cm: {problem}"))
}

/// The addresses at which browsers reach the server: `url`, then `additionalUrls`.
pub(super) fn external_urls(config: &Config) -> Outcome<Vec<String>> {
    let url = config.setting("url").map(str::trim).filter(|url| !url.is_empty());
    let url = url.ok_or_else(|| unusable("url", "single sign-on needs the server's address"))?;
    let more =
        config.setting("additionalUrls").and_then(|text| yaml::read::<Vec<String>>(text).ok());
    let urls = [url].into_iter().chain(more.iter().flatten().map(String::as_str));
    Ok(urls.map(|url| url.trim_end_matches('/').to_owned()).collect())
}
