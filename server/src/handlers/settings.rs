//! The version, and the settings that clients need.

use std::collections::BTreeMap;

use argosy_model::names::label;
use argosy_model::{Config, yaml};

use super::account::password_pattern;
use crate::api::Call;
use crate::auth::Capability;
use crate::auth::accounts::Account;
use crate::auth::sso::{SsoSettings, dex};
use crate::error::Outcome;
use crate::messages::{
    DexConfig, Empty, KustomizeOptions, Named, Names, OidcConfig, ResourceOverride, Settings,
    SettingsPluginsResponse, VersionMessage,
};

/// Clients choose features by Argo CD's version number.
pub fn version() -> VersionMessage {
    let own = env!("CARGO_PKG_VERSION");
    VersionMessage {
        version: format!("v3.4.3+argosy.{own}"),
        platform: format!("{}/{}", std::env::consts::OS, std::env::consts::ARCH),
        compiler: "rustc".to_owned(),
        extra_build_info: format!("Argosy {own}"),
    }
}

pub fn get(call: &Call) -> Settings {
    let config = call.api.config();
    if call.api.sessions().still_valid(&call.caller).is_err() {
        return for_login(&config);
    }

    let or = |key, default: &str| {
        config.setting(key).filter(|text| !text.is_empty()).unwrap_or(default).to_owned()
    };
    Settings {
        app_label_key: or("application.instanceLabelKey", label::INSTANCE),
        tracking_method: or("application.resourceTrackingMethod", "annotation"),
        installation_id: or("installationID", ""),
        controller_namespace: config.namespace().to_owned(),
        apps_in_any_namespace_enabled: call.hub().applications().namespaces().scopes()
            != [config.namespace()],
        impersonation_enabled: config.requires("application.sync.impersonation.enabled", false),
        kustomize_options: Some(KustomizeOptions {
            build_options: or("kustomize.buildOptions", ""),
        }),
        resource_overrides: ignored_differences(&config),
        password_pattern: password_pattern(&config).to_owned(),
        status_badge_enabled: config.allows("statusbadge.enabled", false),
        sync_with_replace_allowed: !call.api.options().forbids_replace,
        ui_banner_content: or("ui.bannercontent", ""),
        ui_banner_url: or("ui.bannerurl", ""),
        ..for_login(&config)
    }
}

fn for_login(config: &Config) -> Settings {
    let provider = SsoSettings::read(config).ok().flatten().filter(|sso| !sso.through_dex);
    let oidc_config = provider.map(|sso| OidcConfig {
        name: sso.name,
        issuer: sso.issuer,
        client_id: sso.client_id,
        cli_client_id: sso.cli_client_id,
        scopes: sso.requested_scopes,
        id_token_claims: argosy_model::parse_value(sso.requested_claims).unwrap_or_default(),
        enable_pkce_authentication: true,
    });

    let can_log_in = |account: &Account| account.is_enabled() && account.can(Capability::Login);
    Settings {
        url: config.setting("url").unwrap_or_default().to_owned(),
        user_logins_disabled: !Account::all(config).iter().any(can_log_in),
        oidc_config,
        dex_config: DexConfig { connectors: dex::connectors(config) },
        ..Settings::default()
    }
}

/// `argocd app diff` compares on the client, and applies these rules there.
fn ignored_differences(config: &Config) -> BTreeMap<String, ResourceOverride> {
    let rules = config.settings().iter().filter_map(|(key, text)| {
        let kind = match key.strip_prefix("resource.customizations.ignoreDifferences.")? {
            "all" => "*/*".to_owned(),
            kind => kind.replacen('_', "/", 1),
        };
        Some((kind, ResourceOverride { ignore_differences: yaml::read(text).ok()? }))
    });
    rules.collect()
}

/// `position` is that of services, templates or triggers in what the notifier lists.
pub fn notification_names(call: &Call, position: usize) -> Names {
    let names = call.api.backend().notifier.names().into_iter().nth(position).unwrap_or_default();
    Names { items: names.into_iter().map(|name| Named { name }).collect() }
}

pub async fn plugins(call: Call, _: Empty) -> Outcome<SettingsPluginsResponse> {
    let names = call.api.backend().sources.plugin_names().await?;
    Ok(SettingsPluginsResponse { plugins: names.into_iter().map(|name| Named { name }).collect() })
}
