use serde_json::json;

use super::{SsoSettings, caller_from, dex, flow};
use crate::auth::tests::config;
use crate::json::Fields;

const DEX_CONFIG: &str = "
connectors:
  - {type: github, id: gh, name: GitHub, config: {clientSecret: $dex.github, orgs: [{name: shop}]}}
  - {type: ldap, id: ldap, name: LDAP, config: {bindPW: $dex.ldap}}
staticClients: [{id: workflows}]
storage: {type: etcd}";

#[test]
fn dex_gets_its_connectors_secrets_and_our_clients() {
    let settings = json!({"url": "https://cd.example/", "additionalUrls": "[https://cd.internal]", "dex.config": DEX_CONFIG});
    let config = config(&settings, &json!({"dex.github": "hush", "dex.ldap": "pa$$"}));
    let file = dex::configuration(&config).unwrap().unwrap();
    let github = json!({"clientSecret": "hush", "orgs": [{"name": "shop"}], "redirectURI": "https://cd.example/api/dex/callback"});
    assert_eq!(file["connectors"][0]["config"], github);
    assert_eq!(file["connectors"][1]["config"], json!({"bindPW": "pa$$"}));
    assert_eq!(
        (file.text("issuer"), file.text("storage.type")),
        ("https://cd.example/api/dex", "memory")
    );

    let ids: Vec<_> = file.items("staticClients").iter().map(|client| client.text("id")).collect();
    assert_eq!(ids, ["argo-cd", "argo-cd-cli", "workflows"]);
    let (web, ours) = (&file["staticClients"][0], SsoSettings::read(&config).unwrap().unwrap());
    assert_eq!(
        web.texts("redirectURIs"),
        ["https://cd.example/auth/callback", "https://cd.internal/auth/callback"]
    );
    assert_eq!(
        (web.text("secret"), file.text("issuer")),
        (ours.client_secret.as_str(), ours.issuer.as_str())
    );
    assert!(!json!(dex::connectors(&config)).to_string().contains("hush"));
}

#[test]
fn settings_that_cannot_work_name_the_cause_and_no_secret() {
    for (settings, cause) in [
        (json!({"oidc.config": "issuer: https://id"}), "needs an issuer and a clientID"),
        (json!({"oidc.config": "[a]"}), "expected a YAML map"),
        (
            json!({"oidc.config": "{issuer: a, clientID: b, requestedScopes: $key}"}),
            "requestedScopes has the wrong type",
        ),
        (json!({"dex.config": DEX_CONFIG}), "url in argocd-cm"),
    ] {
        let message =
            SsoSettings::read(&config(&settings, &json!({"key": "hush"}))).err().unwrap().message;
        assert!(message.contains(cause) && !message.contains("hush"), "{message}");
    }

    let numeric =
        config(&json!({"oidc.config": "{issuer: a, clientID: 123, cliClientID: cli}"}), &json!({}));
    assert_eq!(SsoSettings::read(&numeric).unwrap().unwrap().audiences(), ["123", "cli"]);
}

#[test]
fn a_login_returns_only_to_our_own_pages() {
    let own = ["https://cd.example/argosy".to_owned(), "https://cd.internal".to_owned()];
    let address = |wanted| flow::return_address(wanted, &own[0], &own).ok();
    assert_eq!(
        address("/argosy/applications?a=1").unwrap(),
        "https://cd.example/argosy/applications?a=1"
    );
    assert_eq!(address("https://cd.internal/x").unwrap(), "https://cd.internal/x");

    for wanted in [
        "//other.example/argosy",
        "/\\other.example/argosy",
        "https://cd.internal.other.example",
        "javascript:1",
        "https://cd.internal@other.example",
        "/argosy/../x",
        "/argosy-x",
        "http://cd.internal",
    ] {
        assert_eq!(address(wanted), None, "{wanted}");
    }
}

#[test]
fn a_caller_has_the_upstream_name_and_the_configured_claims_as_groups() {
    let claims = json!({
        "sub": "opaque", "federated_claims": {"user_id": "ann"}, "email": "ann@example.com",
        "https://example.com/roles": ["ops", 7], "groups": ["unread"],
    });
    let caller = caller_from("a.b.c", &claims, &["https://example.com/roles", "email"]);
    assert_eq!((caller.subject.as_str(), caller.username.as_str()), ("ann", "ann@example.com"));
    assert_eq!(caller.groups, ["ops", "ann@example.com"]);
}
