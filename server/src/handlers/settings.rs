//! The version, and the settings that clients need.

use argosy_model::{Config, yaml};
use serde_json::{Value, json};

use super::account::password_pattern;
use crate::api::{Call, Reply};
use crate::auth::Capability;
use crate::auth::accounts::Account;
use crate::auth::sso::{SsoSettings, dex};
use crate::json::compact;

/// Clients choose features by Argo CD's version number.
pub fn version() -> Reply {
    let own = env!("CARGO_PKG_VERSION");
    Reply::One(json!({
        "Version": format!("v3.4.3+argosy.{own}"),
        "Platform": format!("{}/{}", std::env::consts::OS, std::env::consts::ARCH),
        "Compiler": "rustc",
        "ExtraBuildInfo": format!("Argosy {own}"),
    }))
}

pub fn get(call: &Call) -> Reply {
    let config = call.api.config();
    let mut settings = for_login(&config);
    if call.api.sessions().still_holds(&call.caller).is_ok() {
        json_patch::merge(&mut settings, &for_callers(call, &config));
    }
    compact(settings).into()
}

fn for_login(config: &Config) -> Value {
    let can_log_in = |account: &Account| account.is_enabled() && account.can(Capability::Login);
    let provider = SsoSettings::read(config).ok().flatten().filter(|sso| !sso.through_dex);
    let provider = provider.map(|sso| {
        compact(json!({
            "name": sso.name, "issuer": sso.issuer, "clientID": sso.client_id,
            "cliClientID": sso.cli_client_id, "scopes": sso.requested_scopes,
            "idTokenClaims": sso.requested_claims, "enablePKCEAuthentication": true,
        }))
    });
    json!({
        "url": config.setting("url"),
        "userLoginsDisabled": !Account::all(config).iter().any(can_log_in),
        "oidcConfig": provider,
        "dexConfig": compact(json!({"connectors": dex::connectors(config)})),
    })
}

fn for_callers(call: &Call, config: &Config) -> Value {
    let or = |key, default| config.setting(key).filter(|text| !text.is_empty()).unwrap_or(default);
    json!({
        "appLabelKey": or("application.instanceLabelKey", "app.kubernetes.io/instance"),
        "trackingMethod": or("application.resourceTrackingMethod", "annotation"),
        "installationID": or("installationID", ""),
        "controllerNamespace": config.namespace(),
        "appsInAnyNamespaceEnabled": call.hub().applications().namespaces().scopes() != [config.namespace()],
        "impersonationEnabled": config.requires("application.sync.impersonation.enabled", false),
        "kustomizeOptions": {"BuildOptions": or("kustomize.buildOptions", "")},
        "resourceOverrides": ignored_differences(config),
        "passwordPattern": password_pattern(config),
        "syncWithReplaceAllowed": true,
        "uiBannerContent": or("ui.bannercontent", ""),
        "uiBannerURL": or("ui.bannerurl", ""),
    })
}

/// `argocd app diff` compares on the client, and applies these rules there.
fn ignored_differences(config: &Config) -> Value {
    let rules = config.settings().iter().filter_map(|(key, text)| {
        let kind = match key.strip_prefix("resource.customizations.ignoreDifferences.")? {
            "all" => "*/*".to_owned(),
            kind => kind.replacen('_', "/", 1),
        };
        Some((kind, json!({"ignoreDifferences": yaml::read_value(text).ok()?})))
    });
    rules.collect()
}
