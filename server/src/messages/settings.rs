//! The version, and the settings that clients need.

use std::collections::BTreeMap;

use crate::wire::describe_messages;

describe_messages! {
    pub struct VersionMessage {
        1 version: String as "Version",
        7 compiler: String as "Compiler",
        8 platform: String as "Platform",
        14 extra_build_info: String as "ExtraBuildInfo",
    }

    pub struct Settings {
        1 url: String,
        2 dex_config: DexConfig,
        3 oidc_config: Option<OidcConfig>,
        4 app_label_key: String,
        5 resource_overrides: BTreeMap<String, ResourceOverride>,
        6 status_badge_enabled: bool,
        8 kustomize_options: Option<KustomizeOptions>,
        11 user_logins_disabled: bool,
        15 ui_banner_content: String,
        16 ui_banner_url: String as "uiBannerURL",
        17 password_pattern: String,
        18 tracking_method: String,
        23 controller_namespace: String,
        24 apps_in_any_namespace_enabled: bool,
        25 impersonation_enabled: bool,
        26 installation_id: String as "installationID",
        29 sync_with_replace_allowed: bool,
    }

    pub struct DexConfig {
        1 connectors: Vec<Connector>,
    }

    pub struct Connector {
        1 name: String,
        2 kind: String as "type",
    }

    pub struct OidcConfig {
        1 name: String,
        2 issuer: String,
        3 client_id: String as "clientID",
        4 cli_client_id: String as "cliClientID",
        5 scopes: Vec<String>,
        6 id_token_claims: BTreeMap<String, Claim>,
        7 enable_pkce_authentication: bool as "enablePKCEAuthentication",
    }

    pub struct Claim {
        1 essential: bool,
        2 value: String,
        3 values: Vec<String>,
    }

    pub struct ResourceOverride {
        2 ignore_differences: OverrideIgnoreDiff,
    }

    pub struct OverrideIgnoreDiff {
        1 json_pointers: Vec<String>,
        2 jq_path_expressions: Vec<String>,
        3 managed_fields_managers: Vec<String>,
    }

    pub struct KustomizeOptions {
        1 build_options: String as "BuildOptions" [Always],
    }
}
