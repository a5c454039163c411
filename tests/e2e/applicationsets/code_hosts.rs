use argosy_tests::{
    Gitea, Recorder, Reply, Value, World, eventually, http, json,
    manifests::{self, in_namespace, merged},
};

use super::{Fleet, noting};

fn token_ref() -> Value {
    json!({"secretName": "scm", "key": "token"})
}

fn named_by(fleet: &Fleet, parameter: &str) -> Value {
    json!({"template": {"metadata": {"name": fleet.name_of(&format!("{{{{.{parameter}}}}}"))}}})
}

#[test]
fn gitea_pull_requests_and_repositories_are_read_page_by_page() {
    let (world, gitea) = (World::private().started(), Gitea::start());
    world.secret("scm", &[("token", &gitea.token)]);
    gitea.api("POST", "/orgs", json!({"username": "acme"}));
    for repo in ["docs", "shop", "svc-a", "svc-b"] {
        gitea.add_repo("acme", repo);
    }
    for branch in ["a", "b", "c", "d"] {
        gitea.add_file("acme/shop", "change.json", branch);
        gitea.api(
            "POST",
            "/repos/acme/shop/pulls",
            json!({"head": branch, "base": "main", "title": branch}),
        );
    }
    let commit = gitea.add_file("acme/svc-b", "deploy/cm.json", "");
    gitea.add_file("acme/docs", "deploy/cm.json", "");
    let access = json!({"api": gitea.url, "owner": "acme", "tokenRef": token_ref()});

    let services = Fleet::new(&world);
    let filters = json!([{"repositoryMatch": "^svc-", "pathsExist": ["deploy"]}]);
    let generator = json!({"scmProvider": {"gitea": access, "filters": filters}});
    services.apply(&generator, merged(named_by(&services, "repository"), noting("{{.sha}}")));
    services.expect(&format!("svc-b={commit}"));

    let previews = Fleet::new(&world);
    let generator = json!({"pullRequest": {"gitea": merged(access, json!({"repo": "shop"})), "requeueAfterSeconds": 1}});
    previews.apply(&generator, merged(named_by(&previews, "number"), noting("{{.branch}}")));
    previews.expect("1=a 2=b 3=c 4=d");
    for number in 1..=3 {
        gitea.api("PATCH", &format!("/repos/acme/shop/pulls/{number}"), json!({"state": "closed"}));
    }
    previews.expect("4=d");
}

fn pulls(numbers: &[u32]) -> Reply {
    let pull = |number| json!({"number": number, "head": {"ref": "b", "sha": "abc"}, "base": {"ref": "main"}});
    Reply::json(200, numbers.iter().map(pull).collect())
}

fn github(api: &str) -> Value {
    json!({"pullRequest": {"github": {"api": api, "owner": "acme", "repo": "shop", "tokenRef": token_ref()}}})
}

#[test]
fn a_pull_request_webhook_regenerates_and_an_outage_deletes_nothing() {
    let (world, api) = (World::private().started(), Recorder::answering(|_| pulls(&[1])));
    world.secret("scm", &[("token", "t")]);
    let fleet = Fleet::new(&world);
    fleet.apply(&github(&api.url), named_by(&fleet, "number"));
    fleet.expect("1");
    let announce = || {
        let repository = json!({"name": "shop", "owner": {"login": "acme"}, "html_url": format!("{}/acme/shop", api.url)});
        let event =
            json!({"action": "opened", "number": 2, "pull_request": {}, "repository": repository});
        let request = http().post(format!("{}/api/webhook", world.operator.url)).json(&event);
        request
            .header("x-github-event", "pull_request")
            .send()
            .unwrap()
            .error_for_status()
            .unwrap();
    };
    api.respond_with(|_| pulls(&[1, 2]));
    announce();
    fleet.expect("1 2");

    api.respond_with(|_| Reply::json(500, json!({"message": "down"})));
    announce();
    fleet.expect_condition("ErrorOccurred", "500");
    assert_eq!(fleet.members(), "1 2");
    api.respond_with(|_| pulls(&[2]));
    fleet.expect("2");
}

#[test]
fn a_set_in_another_namespace_has_its_own_secrets_and_only_allowed_hosts() {
    let world = World::private();
    let (allowed, other) = (Recorder::answering(|_| pulls(&[1])), Recorder::start());
    let team = format!("{}-team", world.namespace);
    world.hub.apply(manifests::namespace(&team));
    world.secret("scm", &[("token", "the-administrators")]);
    world.hub.apply(in_namespace(manifests::secret("scm", &[("token", "the-teams")]), &team));
    world.configure(
        "argocd-cmd-params-cm",
        json!({
            "application.namespaces": team,
            "applicationsetcontroller.namespaces": team,
            "applicationsetcontroller.allowed.scm.providers": allowed.url,
        }),
    );
    world.operator.start();
    let fleet = Fleet::new(&world);
    let template =
        json!({"template": {"metadata": {"name": "pr-{{.number}}", "namespace": world.namespace}}});
    let spec = fleet.spec(&github(&allowed.url), template);
    let spec = merged(spec, json!({"generators": [github(&allowed.url), github(&other.url)]}));
    world.create_with("ApplicationSet", "previews", spec, json!({"namespace": team}));

    let status = || world.hub.get("ApplicationSet", "previews", &team)["status"].to_string();
    eventually(|| ["not among the allowed", "scm-creds"].iter().all(|it| status().contains(it)));
    assert!(allowed.requests().is_empty());

    let label = json!({"metadata": {"labels": {"argocd.argoproj.io/secret-type": "scm-creds"}}});
    world.hub.patch("Secret", "scm", &team, label);
    eventually(|| world.hub.names("Application", &team, "") == ["pr-1"]);
    assert_eq!(allowed.requests()[0].header("authorization"), "Bearer the-teams");
    assert!(other.requests().is_empty());
}
