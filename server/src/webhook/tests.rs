use argosy_model::{ConfigMap, Secret};
use aws_lc_rs::hmac;
use serde_json::{Value, json};

use super::*;

type Headers = Vec<(&'static str, String)>;

fn config(secrets: &Value, settings: &Value) -> Config {
    let secret = |name, data| {
        let metadata = json!({"name": name, "labels": {"app.kubernetes.io/part-of": "argocd"}});
        Arc::new(Secret::from_value(&json!({"metadata": metadata, "stringData": data})))
    };
    let settings =
        ConfigMap::from_value(&json!({"metadata": {"name": "argocd-cm"}, "data": settings}));

    Config::new(
        "argocd",
        [Arc::new(settings)],
        [secret("argocd-secret", secrets), secret("other", &json!({"key": "right"}))],
    )
}

async fn send(
    config: &Config,
    headers: &Headers,
    body: &str,
) -> Result<Option<Notice>, StatusCode> {
    let headers =
        headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    let (headers, budget) = (headers.collect(), Semaphore::new(BUDGET_BYTES));
    receive(config, &budget, &headers, body.to_owned().into()).await.map_err(|(status, _)| status)
}

fn sign(secret: &str, body: &str) -> String {
    hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes()))
}

#[tokio::test]
async fn each_host_s_events_name_the_repository_as_applications_spell_it() {
    let hub = json!({"repository": {"html_url": "https://h/o/r", "ssh_url": "git@ssh-h:o/r.git"}});
    let lab = json!({"event_name": "tag_push", "project": {"web_url": "https://h/o/r", "ssh_url": null, "git_ssh_url": "git@ssh-h:o/r.git"}});
    let cloud = json!({"repository": {"links": {"html": {"href": "https://ssh-h/o/r"}}}});
    let center = json!({"repository": {"links": {"clone": [{"href": "https://h/scm/o/r.git"}, {"href": "ssh://git@ssh-h:7999/o/r.git"}]}}});
    let azure = |event| json!({"eventType": event, "resource": {"repository": {"remoteUrl": "https://o@dev.azure.com/o/p/_git/r"}}});
    let (ssh, azure_ssh) = ("git@ssh-h:o/r.git", "git@ssh.dev.azure.com:v3/o/p/r");

    for (header, event, body, topic, used) in [
        ("x-github-event", "push", hub.clone(), Topic::Push, "git@h:O/r.git"),
        ("x-github-event", "pull_request", hub.clone(), Topic::PullRequests, ssh),
        ("x-gitea-event", "delete", hub, Topic::Push, ssh),
        ("x-gitlab-event", "System Hook", lab.clone(), Topic::Push, ssh),
        ("x-gitlab-event", "Merge Request Hook", lab, Topic::PullRequests, "https://h/o/r.git"),
        ("x-event-key", "repo:push", cloud, Topic::Push, ssh),
        ("x-event-key", "repo:refs_changed", center.clone(), Topic::Push, ssh),
        (
            "x-event-key",
            "pr:opened",
            json!({"pullRequest": {"toRef": center}}),
            Topic::PullRequests,
            ssh,
        ),
        ("x-vss-activityid", "1", azure("git.push"), Topic::Push, azure_ssh),
        ("x-vss-activityid", "1", azure("git.pullrequest.merged"), Topic::PullRequests, azure_ssh),
    ] {
        let notice =
            send(&Config::default(), &vec![(header, event.into())], &body.to_string()).await;
        let notice = notice.unwrap().unwrap();
        assert_eq!(notice.topic, topic, "{event}");
        assert!(
            notice.urls.iter().any(|url| RepoKey::new(url) == RepoKey::new(used)),
            "{notice:?}"
        );
    }
}

#[tokio::test]
async fn once_a_secret_is_set_only_events_that_prove_it_are_parsed() {
    const BODY: &str = "not JSON";
    let proofs = |secret: &str| -> [(&str, Headers); 7] {
        let pair = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, format!(":{secret}"));
        let signature = format!("sha256={}", sign(secret, BODY));
        let gitea =
            vec![("x-gitea-event", "push".into()), ("x-gitea-signature", sign(secret, BODY))];
        [
            (
                "github.secret",
                vec![("x-github-event", "push".into()), ("x-hub-signature-256", signature.clone())],
            ),
            ("gogs.secret", gitea.clone()),
            ("github.secret", gitea),
            (
                "gitlab.secret",
                vec![("x-gitlab-event", "Push Hook".into()), ("x-gitlab-token", secret.into())],
            ),
            (
                "bitbucket.uuid",
                vec![("x-hook-uuid", format!("{{{secret}}}")), ("x-event-key", "repo:push".into())],
            ),
            (
                "bitbucketserver.secret",
                vec![("x-event-key", "repo:refs_changed".into()), ("x-hub-signature", signature)],
            ),
            (
                "azuredevops.password",
                vec![("x-vss-activityid", "1".into()), ("authorization", format!("Basic {pair}"))],
            ),
        ]
    };

    for ((key, right), (_, wrong)) in proofs("right").into_iter().zip(proofs("wrong")) {
        for stored in ["right\n", "$other:key"] {
            let config = config(&json!({format!("webhook.{key}"): stored}), &json!({}));
            assert_eq!(send(&config, &right, BODY).await, Err(StatusCode::BAD_REQUEST), "{key}");
            for refused in [wrong.clone(), wrong[..1].to_vec()] {
                assert_eq!(
                    send(&config, &refused, BODY).await,
                    Err(StatusCode::UNAUTHORIZED),
                    "{key}"
                );
            }
        }
    }
}

#[tokio::test]
async fn pings_pass_and_strangers_and_large_bodies_do_not() {
    let config = config(&json!({}), &json!({"webhook.maxPayloadSizeMB": "1"}));
    let event = |name: &str| vec![("x-github-event", name.to_owned())];
    assert_eq!(send(&config, &event("ping"), "{}").await, Ok(None));
    assert_eq!(send(&config, &vec![], "{}").await, Err(StatusCode::BAD_REQUEST));
    assert_eq!(send(&config, &event("push"), "{}").await, Err(StatusCode::BAD_REQUEST));

    let large = " ".repeat((1 << 20) + 1);
    assert_eq!(send(&config, &event("push"), &large).await, Err(StatusCode::PAYLOAD_TOO_LARGE));
    let form = "payload=%7B%22repository%22:%7B%22html_url%22:%22u%22%7D%7D";
    assert_eq!(send(&config, &event("push"), form).await.unwrap().unwrap().urls, ["u"]);
}
