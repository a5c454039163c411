use serde_json::{Value, json};

use super::{GITHUB_PULLS, Host, TOKEN_REF, github, github_pull, world};
use crate::testing::showing;

const PULL: &str = "{{.number}} {{.author}} {{.branch}}>{{.target_branch}} {{.head_short_sha_7}}";
const REPOSITORY: &str =
    "{{.organization}}/{{.repository}} {{.repository_id}} {{.url}} {{.branch}}@{{.sha}}";

/// Checks a two-page listing, and that it fails whole when its second page does.
async fn assert_lists(
    host: &Host,
    template: &str,
    generator: &str,
    second_page: &str,
    expected: &[&str],
) {
    let (world, set) = (world(), showing(template, generator));
    let mut expander = world.expander();
    expander.bitbucket_cloud_api.clone_from(&host.url);

    let generated = expander.generate(&set, &world.config()).await;
    assert_eq!(generated.failures, []);
    assert_eq!(generated.names(), expected);
    for (status, message) in [(500, "500"), (429, "rate limit")] {
        host.on(second_page, json!({"message": "sorry"}))
            .header("retry-after", if status == 429 { "3600" } else { "" })
            .status = status;
        let generated = expander.generate(&set, &world.config()).await;
        assert!(generated.applications.is_empty());
        generated.assert_fails_with(&[message]);
    }
}

fn next_link(host: &Host, target: &str) -> String {
    format!("<{}{target}>; rel=\"next\", <{}/last>; rel=\"last\"", host.url, host.url)
}

#[tokio::test]
async fn github_pull_requests_need_every_label_and_one_filter() {
    let host = Host::start().await;
    let first = json!([github_pull(9, "fix/a", &["x", "y"]), github_pull(8, "feat/b", &["x"])]);
    host.on(GITHUB_PULLS, first)
        .header("link", &next_link(&host, "/api/v3/repos/acme/shop/pulls?page=2"));
    host.on(
        "/api/v3/repos/acme/shop/pulls?page=2",
        json!([github_pull(7, "feat/New_Cart", &["y", "x"]), github_pull(6, "chore", &["x", "y"])]),
    );

    let filters = "filters: [{branchMatch: ^feat/, targetBranchMatch: ^main$}, {titleMatch: 9$}]";
    let generator = github(&host, "labels: [x, 'y']", filters);
    let expected = [
        "7 ada feat/New_Cart>main 0123456 feat-new-cart [y x]",
        "9 ada fix/a>main 0123456 fix-a [x y]",
    ];
    assert_lists(
        &host,
        &format!("{PULL} {{{{.branch_slug}}}} {{{{.labels}}}}"),
        &generator,
        "/api/v3/repos/acme/shop/pulls?page=2",
        &expected,
    )
    .await;
    host.assert_always_sent("authorization", "Bearer s3cret");
}

#[tokio::test]
async fn github_repositories_pass_label_branch_and_path_filters() {
    let host = Host::start().await;
    let repo = |id, name, topic| json!({"id": id, "name": name, "owner": {"login": "acme"}, "topics": [topic], "ssh_url": "ssh", "clone_url": "https"});
    host.on("/api/v3/orgs/acme/repos?per_page=100", json!([repo(1, "site", "web")]))
        .header("link", &next_link(&host, "/api/v3/orgs/acme/repos?page=2"));
    host.on("/api/v3/orgs/acme/repos?page=2", json!([repo(2, "cart", "deploy")]));
    let branches = ["rel/1", "rel/2", "rel/3", "wip"]
        .map(|name| json!({"name": name, "commit": {"sha": "abc"}}));
    host.on("/api/v3/repos/acme/cart/branches?per_page=100", json!(branches));
    for found in
        ["k8s/base?ref=rel%2F1", "k8s/base?ref=rel%2F2", "off?ref=rel%2F2", "k8s/base?ref=wip"]
    {
        host.on(&format!("/api/v3/repos/acme/cart/contents/{found}"), json!([]));
    }
    let generator = format!(
        "scmProvider: {{github: {{api: '{}', organization: acme, allBranches: true}}, \
         filters: [{{labelMatch: deploy, branchMatch: ^rel, pathsExist: [k8s/base], pathsDoNotExist: ['off']}}]}}",
        host.url
    );
    assert_lists(
        &host,
        REPOSITORY,
        &generator,
        "/api/v3/orgs/acme/repos?page=2",
        &["acme/cart 2 ssh rel/1@abc"],
    )
    .await;
}

#[tokio::test]
async fn gitlab_merge_requests_are_paged_by_number() {
    let host = Host::start().await;
    let request = |iid| json!([{"iid": iid, "author": {"username": "ada"}, "source_branch": "b", "target_branch": "main", "sha": "abc"}]);
    let first =
        "/api/v4/projects/acme%2Fshop/merge_requests?per_page=100&state=opened&labels=a%2Cb";
    let second = format!("{first}&page=2");
    host.on(first, request(1)).header("x-next-page", "2");
    host.on(&second, request(2)).header("x-next-page", "");

    let generator = format!(
        "pullRequest: {{gitlab: {{api: '{}', project: acme/shop, pullRequestState: opened, labels: [a, b], tokenRef: {TOKEN_REF}}}}}",
        host.url
    );
    assert_lists(&host, PULL, &generator, &second, &["1 ada b>main abc", "2 ada b>main abc"]).await;
    host.assert_always_sent("private-token", "s3cret");
}

#[tokio::test]
async fn gitlab_projects_have_files_or_directories() {
    let host = Host::start().await;
    let project = |id: u64| json!({"id": id, "path": format!("p{id}"), "namespace": {"full_path": "acme/sub"}, "default_branch": "main", "http_url_to_repo": "https"});
    let first = "/api/v4/groups/acme/projects?per_page=100&include_subgroups=true&with_shared=false&topic=k8s";
    let second = format!("{first}&page=2");
    host.on(first, json!([project(1), project(2)])).header("x-next-page", "2");
    host.on(
        &second,
        json!([project(3), {"id": 4, "path": "empty", "namespace": {"full_path": "acme"}}]),
    );
    for id in 1..=3 {
        host.on(
            &format!("/api/v4/projects/{id}/repository/branches/main"),
            json!({"name": "main", "commit": {"id": "abc"}}),
        );
    }
    host.on("/api/v4/projects/1/repository/files/a%2Fb?ref=main", json!({}));
    host.on("/api/v4/projects/2/repository/tree?path=a%2Fb&ref=main", json!([]));
    host.on("/api/v4/projects/3/repository/tree?path=a%2Fb&ref=main", json!([{}]));
    let generator = format!(
        "scmProvider: {{cloneProtocol: https, filters: [{{pathsExist: [a/b]}}], gitlab: \
         {{api: '{}', group: acme, includeSubgroups: true, includeSharedProjects: false, topic: k8s}}}}",
        host.url
    );
    assert_lists(
        &host,
        REPOSITORY,
        &generator,
        &second,
        &["acme/sub/p1 1 https main@abc", "acme/sub/p3 3 https main@abc"],
    )
    .await;
}

#[tokio::test]
async fn a_short_gitea_page_is_not_the_last() {
    let host = Host::start().await;
    let first = "/api/v1/repos/acme/shop/pulls?state=open&limit=100";
    let second = format!("{first}&page=2");
    host.on(first, json!([github_pull(1, "a", &[])])).header("x-total-count", "2");
    host.on(&second, json!([github_pull(2, "b", &[])])).header("x-total-count", "2");

    let generator = format!(
        "pullRequest: {{gitea: {{api: '{}', owner: acme, repo: shop, tokenRef: {TOKEN_REF}}}}}",
        host.url
    );
    assert_lists(&host, "{{.number}}", &generator, &second, &["1", "2"]).await;
    host.assert_always_sent("authorization", "token s3cret");
}

#[tokio::test]
async fn bitbucket_cloud_pull_requests_follow_next() {
    let host = Host::start().await;
    let pull = |id| json!({"id": id, "author": {"nickname": "ada"}, "source": {"branch": {"name": "b"}, "commit": {"hash": "abc"}}, "destination": {"branch": {"name": "main"}}});
    let first = json!({"values": [pull(1)], "next": format!("{}/page2", host.url)});
    host.on("/repositories/acme/shop/pullrequests?state=OPEN&pagelen=50", first);
    host.on("/page2", json!({"values": [pull(2)]}));

    let generator = format!(
        "pullRequest: {{bitbucket: {{owner: acme, repo: shop, bearerToken: {{tokenRef: {TOKEN_REF}}}}}}}"
    );
    assert_lists(&host, PULL, &generator, "/page2", &["1 ada b>main abc", "2 ada b>main abc"])
        .await;
    host.assert_always_sent("authorization", "Bearer s3cret");
}

fn clone_links() -> Value {
    json!({"clone": [{"name": "ssh", "href": "ssh"}, {"name": "http", "href": "web"}, {"name": "https", "href": "web"}]})
}

#[tokio::test]
async fn bitbucket_cloud_repositories_are_read_with_an_app_password() {
    let host = Host::start().await;
    let repo = |slug| json!({"slug": slug, "uuid": "{u}", "mainbranch": {"name": "main"}, "links": clone_links()});
    let first = json!({"values": [repo("bare")], "next": format!("{}/page2", host.url)});
    host.on("/repositories/acme?role=member&pagelen=100", first);
    host.on("/page2", json!({"values": [repo("cart")]}));

    for slug in ["bare", "cart"] {
        host.on(
            &format!("/repositories/acme/{slug}/refs/branches/main"),
            json!({"name": "main", "target": {"hash": "abc"}}),
        );
    }

    host.on("/repositories/acme/cart/src/abc/k8s?format=meta", json!({}));
    let generator = format!(
        "scmProvider: {{filters: [{{pathsExist: [k8s]}}], bitbucket: {{owner: acme, user: ada, appPasswordRef: {TOKEN_REF}}}}}"
    );
    assert_lists(&host, REPOSITORY, &generator, "/page2", &["acme/cart {u} ssh main@abc"]).await;
    host.assert_always_sent("authorization", "Basic YWRhOnMzY3JldA==");
}

#[tokio::test]
async fn bitbucket_data_center_pull_requests_follow_the_next_start() {
    let host = Host::start().await;
    let pull = |id| json!({"id": id, "author": {"user": {"name": "ada"}}, "fromRef": {"displayId": "b", "latestCommit": "abc"}, "toRef": {"displayId": "main"}});
    let first = "/rest/api/1.0/projects/ACME/repos/shop/pull-requests?state=OPEN&limit=100";
    let second = format!("{first}&start=25");
    host.on(first, json!({"values": [pull(1)], "isLastPage": false, "nextPageStart": 25}));
    host.on(&second, json!({"values": [pull(2)], "isLastPage": true}));

    let generator = format!(
        "pullRequest: {{bitbucketServer: {{api: '{}/rest', project: ACME, repo: shop, basicAuth: {{username: ada, passwordRef: {TOKEN_REF}}}}}}}",
        host.url
    );
    assert_lists(&host, PULL, &generator, &second, &["1 ada b>main abc", "2 ada b>main abc"]).await;
    host.assert_always_sent("authorization", "Basic YWRhOnMzY3JldA==");
}

#[tokio::test]
async fn bitbucket_data_center_repositories_skip_empty_ones() {
    let host = Host::start().await;
    let repo = |name: &str| json!({"id": 5, "name": name, "slug": name.to_lowercase(), "project": {"key": "ACME"}, "links": clone_links()});
    let repos = "/rest/api/1.0/projects/ACME/repos";
    let second = format!("{repos}?limit=100&start=1");
    host.on(
        &format!("{repos}?limit=100"),
        json!({"values": [repo("Empty")], "isLastPage": false, "nextPageStart": 1}),
    );
    host.on(&second, json!({"values": [repo("Cart")], "isLastPage": true}));
    host.on(&format!("{repos}/empty/branches/default"), Value::Null).status = 204;
    host.on(
        &format!("{repos}/cart/branches/default"),
        json!({"displayId": "main", "latestCommit": "abc"}),
    );
    host.on(&format!("{repos}/cart/browse/k8s?at=main&type=true"), json!({"type": "DIRECTORY"}));

    let generator = format!(
        "scmProvider: {{cloneProtocol: https, filters: [{{pathsExist: [k8s]}}], bitbucketServer: {{api: '{}', project: ACME}}}}",
        host.url
    );
    assert_lists(&host, REPOSITORY, &generator, &second, &["ACME/Cart 5 web main@abc"]).await;
}

#[tokio::test]
async fn azure_pull_requests_are_read_until_a_page_is_empty() {
    let host = Host::start().await;
    let pull = |id, label| {
        json!({"value": [{
            "pullRequestId": id, "createdBy": {"uniqueName": "ada@acme.test"}, "labels": [{"name": label}],
            "sourceRefName": "refs/heads/b", "targetRefName": "refs/heads/main", "lastMergeSourceCommit": {"commitId": "abc"},
        }]})
    };

    let first = "/acme/My%20Shop/_apis/git/repositories/shop/pullrequests?api-version=6.0&searchCriteria.status=active&$top=100";
    let second = format!("{first}&%24skip=1");
    host.on(first, pull(1, "draft"));
    host.on(&second, pull(2, "preview"));
    host.on(&format!("{first}&%24skip=2"), json!({"value": []}));

    let generator = format!(
        "pullRequest: {{azuredevops: {{api: '{}', organization: acme, project: My Shop, repo: shop, labels: [preview], tokenRef: {TOKEN_REF}}}}}",
        host.url
    );
    assert_lists(&host, PULL, &generator, &second, &["2 ada b>main abc"]).await;
    host.assert_always_sent("authorization", "Basic OnMzY3JldA==");
}

#[tokio::test]
async fn azure_branches_follow_the_continuation_token() {
    let host = Host::start().await;
    let repos = "/acme/shop/_apis/git/repositories";
    let repo = |id, disabled| json!({"id": id, "name": "cart", "remoteUrl": "web", "defaultBranch": "refs/heads/main", "isDisabled": disabled});
    host.on(
        &format!("{repos}?api-version=6.0"),
        json!({"value": [repo("r1", false), repo("r2", true)]}),
    );

    let first = format!("{repos}/r1/refs?api-version=6.0&filter=heads/main");
    let second = format!("{first}&continuationToken=t");
    let reference =
        |name| json!({"value": [{"name": format!("refs/heads/{name}"), "objectId": "abc"}]});
    host.on(&first, reference("maintenance")).header("x-ms-continuationtoken", "t");
    host.on(&second, reference("main"));
    host.on(
        &format!("{repos}/r1/items?api-version=6.0&path=k8s&versionDescriptor.version=main"),
        json!({}),
    );

    let generator = format!(
        "scmProvider: {{filters: [{{pathsExist: [k8s]}}], azureDevOps: {{api: '{}', organization: acme, teamProject: shop, accessTokenRef: {TOKEN_REF}}}}}",
        host.url
    );
    assert_lists(&host, REPOSITORY, &generator, &second, &["acme/cart r1 web main@abc"]).await;
}

#[tokio::test]
async fn a_plugin_gets_its_token_and_input_and_must_answer_with_parameters() {
    let host = Host::start().await;
    let route = "/api/v1/getparams.execute";
    host.on(route, json!({"output": {"parameters": [{"quota": {"cpu": 4}}]}}));

    let world = world().config_map("tenants", &json!({"baseUrl": host.url, "token": "$scm:token"}));
    let set = showing(
        "{{.quota.cpu}}",
        "plugin: {configMapRef: {name: tenants}, input: {parameters: {zone: eu}}}",
    );
    assert_eq!(world.names(&set).await, ["4"]);

    host.assert_always_sent("authorization", "Bearer s3cret");
    assert_eq!(
        host.state.lock().seen[0].body,
        json!({"applicationSetName": "fleet", "input": {"parameters": {"zone": "eu"}}})
    );

    host.on(route, json!({"status": "starting"}));
    world.generate(&set).await.assert_fails_with(&["no output.parameters"]);
}
