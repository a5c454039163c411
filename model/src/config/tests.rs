use crate::names::label::SECRET_TYPE;
use serde_json::{Value, json};

use super::*;
use crate::{AppProject, Resource, parse_value};

fn config(settings: &Value, secrets: &[(&str, Value)]) -> Config {
    let settings =
        ConfigMap::from_value(&json!({"metadata": {"name": "argocd-cm"}, "data": settings}));
    let secrets = secrets.iter().enumerate().map(|(number, (kind, data))| {
        let metadata = json!({"name": format!("secret-{number}"), "labels": {SECRET_TYPE: kind}});
        Arc::new(Secret::from_value(&json!({"metadata": metadata, "stringData": data})))
    });
    Config::new("argocd", [Arc::new(settings)], secrets)
}

fn with_secrets(secrets: &[(&str, Value)]) -> Config {
    config(&json!({}), secrets)
}

fn resolve(config: &Config, destination: Value) -> Result<String, DestinationError> {
    config.cluster_for(&parse_value(destination).unwrap()).map(|cluster| cluster.name.clone())
}

#[test]
fn a_destination_is_found_by_name_or_by_server() {
    let config = with_secrets(&[
        ("cluster", json!({"name": "prod\n", "server": "https://prod.example.com/"})),
        ("cluster", json!({"name": "twin", "server": "https://a.example.com"})),
        ("cluster", json!({"name": "twin", "server": "https://b.example.com"})),
    ]);
    let found = |destination| resolve(&config, destination);
    assert_eq!(found(json!({"name": "prod"})).unwrap(), "prod");
    assert_eq!(found(json!({"server": "https://prod.example.com"})).unwrap(), "prod");
    assert_eq!(found(json!({"server": IN_CLUSTER_SERVER})).unwrap(), "in-cluster");
    assert_eq!(found(json!({"name": "twin"})), Err(DestinationError::Ambiguous("twin".into())));
    assert_eq!(found(json!({"name": "x"})), Err(DestinationError::UnknownName("x".into())));
    assert_eq!(found(json!({})), Err(DestinationError::Missing));
    assert!(found(json!({"name": "prod", "server": "https://prod.example.com"})).is_err());
}

#[test]
fn in_cluster_can_be_overridden_or_disabled() {
    let secrets = [("cluster", json!({"name": "hub", "server": IN_CLUSTER_SERVER}))];
    assert_eq!(with_secrets(&secrets).clusters().len(), 1);
    assert_eq!(
        resolve(&with_secrets(&secrets), json!({"server": IN_CLUSTER_SERVER})).unwrap(),
        "hub"
    );

    let disabled = config(&json!({"cluster.inClusterEnabled": "false"}), &secrets);
    assert!(disabled.clusters().is_empty());
    assert_eq!(
        resolve(&disabled, json!({"name": "in-cluster"})),
        Err(DestinationError::InClusterDisabled)
    );
}

#[test]
fn a_broken_cluster_secret_stays_listed_and_its_problem_shows_no_credential() {
    for broken in
        [r#"{"bearerToken": "hunter2""#, r#"{"tlsClientConfig": "hunter2"}"#, r#""hunter2""#]
    {
        let config = with_secrets(&[(
            "cluster",
            json!({"name": "a", "server": "https://a", "config": broken}),
        )]);
        assert_eq!(config.clusters()[0].name, "a");
        let message = resolve(&config, json!({"name": "a"})).unwrap_err().to_string();
        assert_eq!(config.problems(), [message.as_str()]);
        assert!(message.contains("secret-0") && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn credentials_are_read_but_never_printed() {
    let access = json!({"bearerToken": "hunter2", "execProviderConfig": {"env": {"A": "hunter2"}, "args": null}});
    let config = with_secrets(&[
        (
            "cluster",
            json!({"server": "https://a", "namespaces": "x, y,", "config": access.to_string()}),
        ),
        ("repository", json!({"url": "https://a/b", "password": "hunter2"})),
    ]);

    assert_eq!(config.clusters()[0].config.bearer_token.expose_secret(), "hunter2");
    assert_eq!(config.clusters()[0].namespaces, ["x", "y"]);
    assert!(!format!("{config:?}").contains("hunter2"));
}

#[test]
fn a_secret_reads_both_fields_and_forgets_its_last_applied_copy() {
    let secret = Secret::from_value(&json!({
        "metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"}},
        "data": {"a": "b25l", "b": "b25l"},
        "stringData": {"b": 2},
    }));
    assert_eq!([secret.get("a"), secret.get("b")], [Some("one"), Some("2")]);
    assert!(secret.metadata.annotations.is_empty());
}

#[test]
fn credentials_match_on_the_parsed_host_and_path() {
    let template = |url: &str, user: &str| ("repo-creds", json!({"url": url, "username": user}));
    let config = with_secrets(&[
        template("https://git.example.com", "host"),
        template("https://git.example.com/org", "org"),
        template("https://git.example.com/org/team-", "team"),
        template("https://git.example.com/folder/", "folder"),
        template("git@git.example.com:org", "ssh"),
        ("repository", json!({"url": "https://git.example.com/org/own.git", "username": "own"})),
        (
            "repository",
            json!({"url": "https://git.example.com/org/own", "username": "scoped", "project": "p"}),
        ),
    ]);

    for (url, project, user) in [
        ("https://git.example.com/org/a.git", "", "org"),
        ("https://GIT.example.com:443/Org/a", "", "org"),
        ("https://git.example.com/org/team-a", "", "team"),
        ("https://git.example.com/org-two/a", "", "org"),
        ("https://git.example.com/folder/a", "", "folder"),
        ("https://git.example.com/folder-two/a", "", "host"),
        ("https://git.example.com/org/../other/a", "", "host"),
        ("https://git.example.com/org/own/", "other", "own"),
        ("https://git.example.com/org/own.git", "p", "scoped"),
        ("ssh://git@git.example.com/org/a.git", "", "ssh"),
        ("https://git.example.com.example.org/org/a", "", ""),
        ("https://git.example.com@example.org/org/a", "", ""),
        ("https://git.example.com\\@example.org/org/a", "", ""),
        ("https://git.example.com:8443/org/a", "", ""),
        ("https://git.example.com:80/org/a", "", ""),
        ("http://git.example.com/org/a", "", ""),
    ] {
        let found = config.repository(url, project);
        assert_eq!((found.url.as_str(), found.username.as_str()), (url, user));
    }
}

#[test]
fn a_repository_without_credentials_takes_a_templates_and_keeps_its_settings() {
    let config = with_secrets(&[
        ("repo-creds", json!({"url": "https://a", "password": "read", "proxy": "http://proxy"})),
        ("repository", json!({"url": "https://a/b", "enableLfs": "true"})),
        ("repository-write", json!({"url": "https://a/b", "password": "write"})),
    ]);
    let found = config.repository("https://a/b", "");
    assert_eq!((found.password.expose_secret(), found.proxy.as_str()), ("read", "http://proxy"));
    assert!(found.enable_lfs && found.inherited_creds);
    assert_eq!(
        config.write_repository("https://a/b", "").unwrap().password.expose_secret(),
        "write"
    );
    assert_eq!(config.write_repository("https://a/c", ""), None);
}

#[test]
fn a_repository_whose_secret_does_not_parse_is_neither_anonymous_nor_lent_other_credentials() {
    let config = with_secrets(&[
        ("repo-creds", json!({"url": "https://a", "password": "shared"})),
        ("repository", json!({"url": "https://a/own", "depth": "shallow"})),
        ("repo-creds", json!({"url": "https://a/team", "insecure": "maybe"})),
        ("repo-creds", json!({"password": "for no address"})),
    ]);
    let problem = |url| config.repository(url, "").problem.map(|it| it.to_string());

    assert!(problem("https://a/own").unwrap().ends_with("depth must be an integer"));
    assert!(problem("https://a/team/b").unwrap().contains("insecure"));
    assert_eq!(problem("https://a/other"), None);
}

#[test]
fn a_setting_that_does_not_parse_is_reported_and_has_its_default() {
    let interval =
        |text: &str| config(&json!({"timeout.reconciliation": text}), &[]).poll_interval();
    assert_eq!([interval("3m"), interval("0")], [Some(Duration::from_mins(3)), None]);
    let settings = json!({"timeout.reconciliation": "soon"});
    let broken = config(&settings, &[("repository", json!({"url": "u", "insecure": "maybe"}))]);
    assert_eq!(broken.poll_interval(), Config::default().poll_interval());
    assert_eq!(broken.problems().len(), 2, "{:?}", broken.problems());
}

#[test]
fn only_secrets_that_are_part_of_argo_cd_can_be_referenced() {
    let secrets =
        [("argocd-secret", ""), ("ours", "argocd"), ("theirs", "")].map(|(name, part_of)| {
            let metadata = json!({"name": name, "labels": {"app.kubernetes.io/part-of": part_of}});
            Arc::new(Secret::from_value(
                &json!({"metadata": metadata, "stringData": {"key": name}}),
            ))
        });

    let config = Config::new("argocd", [], secrets);
    let expanded =
        ["$key", "$ours:key", "$theirs:key", "key"].map(|text| config.expand_secret(text));
    assert_eq!(expanded, ["argocd-secret", "ours", "$theirs:key", "key"]);
}

fn project(name: &str, tier: &str, spec: &Value) -> Arc<AppProject> {
    let metadata = json!({"name": name, "labels": {"tier": tier}});
    Arc::new(AppProject::from_value(json!({"metadata": metadata, "spec": spec})).unwrap())
}

#[test]
fn a_project_inherits_from_the_global_projects_that_select_it() {
    let rules = json!({
        "sourceRepos": ["https://a/*"],
        "namespaceResourceBlacklist": [{"group": "", "kind": "Secret"}],
        "syncWindows": [{"kind": "deny"}],
    });
    let all = [
        project("base", "prod", &rules),
        project("a", "prod", &json!({})),
        project("b", "dev", &json!({})),
    ];

    let globals = "- {projectName: base, labelSelector: {matchLabels: {tier: prod}}}";
    let config = config(&json!({"globalProjects": globals}), &[]);
    let [base, selected, other] =
        all.each_ref().map(|each| config.effective_project(each, &all).unwrap());
    assert_eq!(selected.spec, all[0].spec);
    assert_eq!((&base, &other), (&*all[0], &*all[2]));
}

#[test]
fn unreadable_global_projects_permit_nothing_in_place_of_lifting_their_denials() {
    let open = project(
        "a",
        "",
        &json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}),
    );
    let config = config(&json!({"globalProjects": "- projectName: [oops"}), &[]);
    assert!(matches!(config.effective_project(&open, &[]), Err(ProjectError::Unreadable { .. })));
    assert!(config.problems()[0].starts_with("globalProjects"));
}

#[test]
fn scoped_repositories_and_clusters_are_permitted_but_are_not_patterns() {
    let config = with_secrets(&[
        ("repository", json!({"url": "https://a/own.git", "project": "p"})),
        ("repository", json!({"url": "*", "project": "p"})),
        ("repository", json!({"url": "https://a/shared.git"})),
        ("cluster", json!({"server": "https://own", "project": "p", "namespaces": "team"})),
    ]);

    let effective = config.effective_project(&project("p", "", &json!({})), &[]).unwrap();
    assert!(
        effective.permits_repo("https://a/own") && !effective.permits_repo("https://a/shared.git")
    );

    let own = &config.clusters()[0];
    assert!(
        effective.permits_destination(own, "team") && !effective.permits_destination(own, "other")
    );
}

#[test]
fn a_typo_in_a_switch_neither_allows_nor_lifts_anything() {
    let config = config(&json!({"typo": "ture", "cluster.inClusterEnabled": "flase"}), &[]);
    assert!(config.switch("typo", true).is_err());
    assert!(!config.allows("typo", true) && config.requires("typo", false));

    let home = ApplicationDestination { server: IN_CLUSTER_SERVER.into(), ..Default::default() };
    assert!(config.cluster_for(&home).is_err_and(|error| !error.is_absent()));
}

#[test]
fn a_cluster_is_not_absent_while_a_secret_does_not_say_whose_it_is() {
    let metadata = json!({"name": "edge", "labels": {SECRET_TYPE: "cluster"}});
    let typo =
        Secret::from_value(&json!({"metadata": metadata, "stringData": {"sever": "https://edge"}}));
    let edge = ApplicationDestination { server: "https://edge".into(), ..Default::default() };

    assert!(Config::default().cluster_for(&edge).unwrap_err().is_absent());
    assert!(!Config::new("argocd", [], [typo.into()]).cluster_for(&edge).unwrap_err().is_absent());
}
