use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use argosy_model::RepoKey;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{GITHUB_PULLS, Host, github, github_pull, world};
use crate::{
    Stage,
    generator::{Input, Memo},
    testing::{World, showing},
};

async fn host_with_one_pull() -> Host {
    let host = Host::start().await;
    host.on(GITHUB_PULLS, json!([github_pull(1, "a", &[])])).header("etag", "\"v1\"");
    host
}

#[tokio::test]
async fn a_second_reading_is_conditional_unless_the_last_page_was_full() {
    let host = host_with_one_pull().await;
    let (world, set) = (world(), showing("{{.number}}", &github(&host, "", "")));
    let (expander, config) = (world.expander(), world.config());
    for _ in 0..2 {
        assert_eq!(expander.generate(&set, &config).await.names(), ["1"]);
    }

    host.on(GITHUB_PULLS, (0..100).map(|number| github_pull(number, "a", &[])).collect())
        .header("etag", "\"v2\"");
    for _ in 0..2 {
        assert_eq!(expander.generate(&set, &config).await.applications.len(), 100);
    }
    assert_eq!(host.headers("if-none-match"), ["", "\"v1\"", "\"v1\"", ""]);
}

#[tokio::test]
async fn sets_share_a_poll_but_credentials_share_nothing() {
    let host = host_with_one_pull().await;
    let (world, set) = (world(), showing("{{.number}}", &github(&host, "", "")));
    let (expander, config) = (world.expander(), world.config());
    let mut memo = Memo::default();
    expander.expand(&set, &config, &memo).await;
    expander.generate(&set, &config).await;
    memo.expire(&HashSet::new(), Instant::now() + Duration::from_hours(1));
    assert!(!expander.catch_up(&set, &config, &memo).await);
    assert_eq!(host.requests(), 2);

    let other = World::new().secret(&json!({"name": "scm"}), &json!({"token": "other"}));
    expander.generate(&set, &other.config()).await;
    assert_eq!(host.headers("if-none-match")[2], "");
}

#[tokio::test]
async fn only_its_own_inputs_make_a_generator_read_again() {
    let host = host_with_one_pull().await;
    let (world, set) = (world(), showing("{{.number}}", &github(&host, "", "")));
    let (expander, config) = (world.expander(), world.config());
    let mut memo = Memo::default();
    expander.expand(&set, &config, &memo).await;
    host.on(GITHUB_PULLS, json!([]));

    for (input, changed, requests) in [
        (Input::Repository(RepoKey::new("https://git.test/acme/shop")), false, 1),
        (Input::PullRequests(Some("other".into())), false, 1),
        // A loss is confirmed by a second scan.
        (Input::PullRequests(Some("shop".into())), true, 3),
        (Input::Secret("scm".into()), false, 4),
    ] {
        memo.expire(&HashSet::from([input]), Instant::now());
        assert_eq!(
            (expander.catch_up(&set, &config, &memo).await, host.requests()),
            (changed, requests)
        );
    }
}

#[tokio::test]
async fn a_rate_limit_keeps_every_set_away_until_it_ends() {
    let host = Host::start().await;
    let reset = (chrono::Utc::now().timestamp() + 600).to_string();
    host.on(GITHUB_PULLS, json!({}))
        .header("x-ratelimit-remaining", "0")
        .header("x-ratelimit-reset", &reset)
        .status = 403;

    let world = world();
    let expander = world.expander();
    for labels in ["", "labels: [other]"] {
        let set = showing("x", &github(&host, labels, ""));
        expander.generate(&set, &world.config()).await.assert_fails_with(&["rate limit"]);
    }

    assert_eq!(host.requests(), 1);
}

#[tokio::test]
async fn neither_a_link_nor_a_redirect_leads_to_another_origin() {
    let (host, elsewhere) = (Host::start().await, Host::start().await);
    let set = showing("x", &github(&host, "", ""));
    host.on(GITHUB_PULLS, json!([]))
        .header("link", &format!("<{}/page2>; rel=\"next\"", elsewhere.url));
    world().generate(&set).await.assert_fails_with(&[&host.url, "404"]);
    host.on(GITHUB_PULLS, json!([])).header("location", &elsewhere.url).status = 302;
    world().generate(&set).await.assert_fails_with(&["302"]);
    assert_eq!(elsewhere.requests(), 0);
}

#[tokio::test]
async fn a_missing_repository_is_passed_over_only_on_request_and_only_if_it_had_nothing() {
    let host = Host::start().await;
    let world = world();
    world.generate(&showing("x", &github(&host, "", ""))).await.assert_fails_with(&["404"]);
    let lenient = showing("x", &github(&host, "", "continueOnRepoNotFoundError: true"));
    assert!(world.names(&lenient).await.is_empty());

    let (expander, config, mut memo) = (world.expander(), world.config(), Memo::default());
    host.on(GITHUB_PULLS, json!([github_pull(1, "a", &[])]));
    assert_eq!(expander.expand(&lenient, &config, &memo).await.failures, []);
    host.on(GITHUB_PULLS, json!({})).status = 404;
    memo.expire_all();
    assert_eq!(expander.expand(&lenient, &config, &memo).await.failures.len(), 1);
}

#[tokio::test]
async fn the_administrators_restrictions_apply_before_any_request() {
    let host = host_with_one_pull().await;
    let set = showing("{{.number}}", &github(&host, "", ""));
    let restricted = |restrict: &dyn Fn(&mut crate::GeneratorsOptions)| {
        let mut world = world();
        restrict(&mut world.options);
        world
    };

    restricted(&|options| options.scm_providers = false)
        .generate(&set)
        .await
        .assert_fails_with(&["switched off"]);
    restricted(&|options| options.strict_token_refs = true)
        .generate(&set)
        .await
        .assert_fails_with(&["scm-creds"]);

    let listed =
        |api: &str| restricted(&|options| options.allowed_scm_providers = vec![format!("{api}/")]);
    listed("https://git.test").generate(&set).await.assert_fails_with(&["not among the allowed"]);

    let offline = world().expander().without_services().generate(&set, &world().config()).await;
    assert_eq!((offline.failures[0].stage, host.requests()), (Stage::Unavailable, 0));
    assert_eq!(listed(&host.url).names(&set).await, ["1"]);
}

#[tokio::test]
async fn a_github_app_trades_its_key_for_a_token() {
    use aws_lc_rs::{encoding::AsDer, rsa};
    let key = rsa::KeyPair::generate(rsa::KeySize::Rsa2048).unwrap().as_der().unwrap();
    let pem = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----",
        BASE64_STANDARD.encode(key.as_ref())
    );
    let host = host_with_one_pull().await;
    let token = json!({"token": "installation", "expires_at": "2099-01-01T00:00:00Z"});
    host.on("/api/v3/app/installations/2/access_tokens", token).status = 201;

    let metadata =
        json!({"name": "app", "labels": {"argocd.argoproj.io/secret-type": "repo-creds"}});
    let data = json!({"url": host.url, "githubAppID": "1", "githubAppInstallationID": "2", "githubAppPrivateKey": pem});
    let set = showing("{{.number}}", &github(&host, "appSecretName: app", ""));
    assert_eq!(world().secret(&metadata, &data).names(&set).await, ["1"]);
    assert_eq!(host.headers("authorization")[1], "Bearer installation");
}

/// <https://confluence.atlassian.com/bitbucketserver/improving-instance-stability-with-rate-limiting-976171954.html>
#[tokio::test]
async fn a_short_rate_limit_is_waited_out() {
    let host = Host::start().await;
    host.on(GITHUB_PULLS, json!([github_pull(1, "a", &[])]));
    host.once(GITHUB_PULLS, json!({}));
    if let Some(refusal) = host.state.lock().passing.get_mut(GITHUB_PULLS) {
        refusal.header("retry-after", "1").status = 429;
    }

    assert_eq!(world().names(&showing("{{.number}}", &github(&host, "", ""))).await, ["1"]);
}

#[tokio::test]
async fn archived_repositories_are_left_out_on_request() {
    let host = Host::start().await;
    let repo = |name, archived| json!({"id": 1, "name": name, "owner": {"login": "acme"}, "default_branch": "main", "archived": archived});
    host.on("/api/v3/orgs/acme/repos?per_page=100", json!([repo("new", false), repo("old", true)]));
    for name in ["new", "old"] {
        host.on(
            &format!("/api/v3/repos/acme/{name}/branches/main"),
            json!({"name": "main", "commit": {"sha": "abc"}}),
        );
    }

    for (excludes, expected) in [(true, &["new"][..]), (false, &["new", "old"])] {
        let generator = format!(
            "scmProvider: {{github: {{api: '{}', organization: acme, excludeArchivedRepos: {excludes}}}}}",
            host.url
        );
        assert_eq!(world().names(&showing("{{.repository}}", &generator)).await, expected);
    }
}
