//! Answers that could pass for "it is gone".

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{GITHUB_PULLS, Host, github, github_pull, world};
use crate::{error::summary, generator::Memo, testing::showing};

/// Reads `generator` again and again, as a set does. Each reading gives the names of its
/// elements, and its failures.
struct Readings {
    world: crate::testing::World,
    expander: crate::Expander,
    set: argosy_model::ApplicationSet,
    memo: Memo,
}

impl Readings {
    fn of(generator: &str) -> Self {
        let world = world();
        Self {
            expander: world.expander(),
            set: showing("", generator),
            memo: Memo::default(),
            world,
        }
    }

    async fn next(&mut self) -> (HashSet<String>, String) {
        self.memo.expire_all();
        let expansion = self.expander.expand(&self.set, &self.world.config(), &self.memo).await;

        let elements = expansion.batches.iter().flat_map(|batch| &batch.elements);
        (elements.map(|element| element.name.clone()).collect(), summary(&expansion.failures))
    }
}

#[tokio::test]
async fn what_one_scan_misses_is_looked_for_again() {
    let (host, pulls) = (Host::start().await, |numbers: &[u64]| -> Value {
        numbers.iter().map(|number| github_pull(*number, "b", &[])).collect()
    });
    let mut readings = Readings::of(&github(&host, "", ""));
    host.on(GITHUB_PULLS, pulls(&[3, 2, 1]));
    readings.next().await;

    // 3 is closed while the pages are read, and 2 slips between them.
    host.on(GITHUB_PULLS, pulls(&[2, 1]));
    host.once(GITHUB_PULLS, pulls(&[3, 1]));

    let expected = ["pull request 1", "pull request 2"].map(String::from).into();
    assert_eq!(readings.next().await, (expected, String::new()));
}

#[tokio::test]
async fn a_repository_that_hides_what_it_showed_is_a_failure_and_an_empty_one_is_none() {
    let listed = json!({"id": 1, "name": "shop", "owner": {"login": "acme"}, "topics": ["k8s"], "default_branch": "main"});
    let without = |field: &str| {
        let mut repository = listed.clone();
        repository.as_object_mut().unwrap().remove(field);
        json!([repository])
    };
    let (repos, shop) = ("/api/v3/orgs/acme/repos?per_page=100", "/api/v3/repos/acme/shop");
    let (branch, path) =
        (format!("{shop}/branches/main"), format!("{shop}/contents/deploy?ref=main"));

    for (target, status, body, problem) in [
        (repos, 200, without("default_branch"), "no branch"),
        (repos, 200, without("topics"), "labels"),
        (&branch, 404, json!({}), "no branch"),
        (&path, 404, json!({"message": "No commit found for the ref main"}), "No commit"),
    ] {
        let host = Host::start().await;
        let empty = json!({"id": 2, "name": "new", "owner": {"login": "acme"}, "topics": ["k8s"], "default_branch": "main"});
        host.on(repos, json!([listed, empty]));
        host.on(&branch, json!({"name": "main", "commit": {"sha": "abc"}}));
        host.on(&path, json!([]));
        let mut readings = Readings::of(&format!(
            "scmProvider: {{github: {{api: '{}', organization: acme}}, filters: [{{labelMatch: k8s, pathsExist: [deploy]}}]}}",
            host.url
        ));
        assert_eq!(
            readings.next().await,
            (["repository acme/shop at main".into()].into(), String::new())
        );

        host.on(target, body).status = status;
        for _ in 0..2 {
            let (_, failures) = readings.next().await;
            assert!(failures.contains(problem), "{target}: {failures}");
        }
    }
}

#[tokio::test]
async fn a_pull_request_without_a_commit_is_not_deployed_from_the_default_branch() {
    let host = Host::start().await;
    let first = "/acme/shop/_apis/git/repositories/shop/pullrequests?api-version=6.0&searchCriteria.status=active&$top=100";
    let pull = json!({"pullRequestId": 7, "sourceRefName": "refs/heads/b", "targetRefName": "refs/heads/main"});
    host.on(first, json!({"value": [pull]}));
    host.on(&format!("{first}&%24skip=1"), json!({"value": []}));
    let generator = format!(
        "pullRequest: {{azuredevops: {{api: '{}', organization: acme, project: shop, repo: shop}}}}",
        host.url
    );

    let (elements, failures) = Readings::of(&generator).next().await;

    assert!(elements.is_empty() && failures.contains("pull request 7"), "{failures}");
}

#[tokio::test]
async fn without_a_reference_the_operators_token_is_sent() {
    let (host, mut world) = (Host::start().await, world());
    host.on(GITHUB_PULLS, json!([]));
    world.options.default_tokens.insert("GITHUB_TOKEN", "ours".into());
    let generator =
        format!("pullRequest: {{github: {{api: '{}', owner: acme, repo: shop}}}}", host.url);

    world.names(&showing("", &generator)).await;

    host.assert_always_sent("authorization", "Bearer ours");
}
