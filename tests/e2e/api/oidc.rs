//! Single sign-on, with a real Gitea as the provider.

use argosy_model::Time;
use argosy_tests::manifests::merged;
use argosy_tests::{
    Browser, Gitea, Process, Value, World, argosy, eventually, free_port, http, json, scratch_dir,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, EncodingKey, Header};

#[test]
fn a_user_signs_in_with_groups_and_only_sound_tokens_are_taken() {
    let (world, gitea, port) = (World::private(), Gitea::start(), free_port());
    gitea.api("POST", "/admin/users", json!({"username": "member", "email": "member@example.com", "password": "open sesame 1", "must_change_password": false}));
    gitea.api("POST", "/admin/users/member/orgs", json!({"username": "platform"}));
    let register = |name: &str, base: &str| {
        let client = json!({"name": name, "redirect_uris": [format!("{base}/auth/callback")], "confidential_client": name == "web"});
        gitea.api("POST", "/user/applications/oauth2", client)
    };
    let (web, cli) = (
        register("web", &world.operator.url),
        register("cli", &format!("http://localhost:{port}")),
    );
    let read = |path: &str| -> Value {
        http().get(format!("{}{path}", gitea.url)).send().unwrap().json().unwrap()
    };
    let issuer = read("/.well-known/openid-configuration")["issuer"].take();
    let config = json!({"name": "Gitea", "issuer": issuer, "clientID": web["client_id"], "clientSecret": web["client_secret"], "cliClientID": cli["client_id"]});
    world.configure(
        "argocd-cm",
        json!({"url": world.operator.url, "oidc.config": config.to_string()}),
    );
    world.configure("argocd-rbac-cm", json!({"policy.csv": "g, platform, role:readonly"}));
    let (world, browser) = (world.started(), Browser::start());

    browser.open(&format!("{}/settings/projects", world.operator.url));
    browser.click(".login a");
    browser.type_into("#user_name", "member");
    browser.type_into("#password", "open sesame 1\n");
    browser.click("#authorize-app");
    browser.wait_for(".account", "member@example.com");
    browser.wait_for("tbody", "default");

    let home = scratch_dir("login");
    let login = Process::spawn(
        argosy().args(["login", &world.operator.url, "--sso", &format!("--sso-port={port}")]),
        home.join("log"),
    );
    browser.open(&eventually(|| {
        login.log().lines().find(|line| line.contains("code_challenge_method")).map(str::to_owned)
    }));
    browser.click("#authorize-app");
    assert!(
        login.wait_for_exit().success() && login.log().contains("member@example.com"),
        "{}",
        login.log()
    );

    let key =
        EncodingKey::from_rsa_pem(&std::fs::read(gitea.home.join("data/jwt/private.pem")).unwrap())
            .unwrap();
    let header = Header {
        kid: read("/login/oauth/keys")["keys"][0]["kid"].as_str().map(String::from),
        ..Header::new(Algorithm::RS256)
    };
    let now = Time::now().0.timestamp();
    let claims = json!({"iss": issuer, "sub": "2", "aud": web["client_id"], "iat": now - 7200, "exp": now + 3600, "groups": ["platform"]});
    let signed = |change: Value| {
        jsonwebtoken::encode(&header, &merged(claims.clone(), change), &key).unwrap()
    };
    let unsigned = [json!({"alg": "none"}), claims.clone()]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".")
        + ".";
    for (token, status) in [
        (signed(json!({})), 200),
        (signed(json!({"groups": ["others"]})), 403),
        (signed(json!({"exp": now - 3600})), 401),
        (signed(json!({"aud": "another"})), 401),
        (signed(json!({"iss": "https://example.com"})), 401),
        (unsigned, 401),
    ] {
        assert_eq!(
            world.session_with(&token).call("GET", "/projects/default", Value::Null).0,
            status,
            "{token}"
        );
    }
}
