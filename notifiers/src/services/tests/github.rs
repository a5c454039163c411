use super::*;
use crate::testing::merged;

const REPOSITORY: &str = "/api/v3/repos/acme/shop/";

/// Each request's line within the repository, and its body.
async fn calls(fields: Value, answer: fn(&str) -> Response) -> Vec<(String, Value)> {
    let answer = move |line: &str| answer(&line.replace(REPOSITORY, ""));
    let bench = Bench::new("github", "{enterpriseBaseURL: URL/, token: t}", answer).await;
    let commit =
        json!({"repoURLPath": "git@github.example.com:acme/shop.git", "revisionPath": "abc"});
    bench.send("", merged(commit, fields)).await.unwrap();

    let call = |seen: Seen| {
        assert_eq!(seen.headers["authorization"], "Bearer t");
        (seen.line.replace(REPOSITORY, ""), serde_json::from_str(&seen.body).unwrap_or_default())
    };
    bench.take().into_iter().map(call).collect()
}

#[tokio::test]
async fn a_commit_gets_a_status() {
    let calls =
        calls(json!({"status": {"state": "success", "label": "cd"}}), |_| ok(json!({}))).await;
    let status = json!({"state": "success", "context": "cd", "description": "Hello"});
    assert_eq!(calls, [("POST statuses/abc".to_owned(), status)]);
}

#[tokio::test]
async fn a_deployment_is_made_only_if_there_is_none() {
    let fields = json!({"deployment": {"state": "success", "environment": "prod"}});
    let lines =
        |calls: Vec<(String, Value)>| calls.into_iter().map(|(line, _)| line).collect::<Vec<_>>();
    let search = "GET deployments?ref=abc&environment=prod";
    let none = |line: &str| ok(if line.starts_with("GET") { json!([]) } else { json!({"id": 5}) });
    assert_eq!(
        lines(calls(fields.clone(), none).await),
        [search, "POST deployments", "POST deployments/5/statuses"]
    );

    assert_eq!(
        lines(calls(fields, |_| ok(json!([{"id": 4}]))).await),
        [search, "POST deployments/4/statuses"]
    );
}

#[tokio::test]
async fn a_tagged_comment_is_updated_wherever_it_is_and_added_elsewhere() {
    let answer = |line: &str| match line {
        "GET commits/abc/pulls?per_page=100&page=1" => ok(json!([{"number": 1}, {"number": 2}])),
        "GET issues/1/comments?per_page=100&page=1" => {
            ([("link", "<x>; rel=\"next\"")], "[]").into_response()
        }
        "GET issues/1/comments?per_page=100&page=2" => {
            ok(json!([{"id": 9, "body": "<!-- argocd-notifications cd -->"}]))
        }
        _ => ok(json!([])),
    };

    let mut calls =
        calls(json!({"pullRequestComment": {"content": "Live", "commentTag": "cd"}}), answer).await;
    calls.retain(|(line, _)| !line.starts_with("GET"));

    let body = json!({"body": "Live\n<!-- argocd-notifications cd -->"});
    assert_eq!(
        calls,
        ["PATCH issues/comments/9", "POST issues/2/comments"]
            .map(|line| (line.to_owned(), body.clone()))
    );
}

/// <https://docs.github.com/en/rest/deployments/deployments#list-deployments>
#[tokio::test]
async fn each_revision_of_a_named_ref_is_a_deployment_of_its_own() {
    let fields =
        json!({"deployment": {"state": "success", "environment": "prod", "reference": "main"}});
    let older = |line: &str| {
        ok(if line.starts_with("GET") {
            json!([{"id": 4, "sha": "old"}])
        } else {
            json!({"id": 5})
        })
    };

    let lines: Vec<_> = calls(fields, older).await.into_iter().map(|(line, _)| line).collect();
    assert_eq!(lines[1..], ["POST deployments", "POST deployments/5/statuses"]);
}
