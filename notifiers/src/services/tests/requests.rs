//! The services that make one request for a message.

use super::*;

/// Sends to `ops`, and returns the one request.
async fn request(kind: &str, settings: &str, fields: Value) -> Seen {
    let bench = Bench::new(kind, settings, |_| ok(json!({}))).await;
    assert_eq!(bench.settings.problems, []);
    bench.send("ops", fields).await.unwrap();
    let mut seen = bench.take();
    assert_eq!(seen.len(), 1);
    seen.remove(0)
}

#[tokio::test]
async fn a_webhook_has_its_id_headers_and_signature() {
    let settings = "{url: URL/ci, signingSecret: key, basicAuth: {username: u, password: p}, headers: [{name: X-Key, value: $token}]}";
    let body = "The quick brown fox jumps over the lazy dog";
    let seen =
        request("webhook", settings, json!({"method": "put", "path": "/a?b=c", "body": body}))
            .await;
    assert_eq!((seen.line.as_str(), seen.body.as_str()), ("PUT /ci/a?b=c", body));

    let signature = "sha256=f7bc83f430538424b13298e6aa6fb143ef4d59a14946175997479dbc2d1a3cd8";
    let names = ["idempotency-key", "x-key", "authorization", "x-hub-signature-256"];
    assert_eq!(
        names.map(|name| &seen.headers[name]),
        ["id-1", "s3cr3t-token", "Basic dTpw", signature]
    );
}

#[tokio::test]
async fn teams_gets_an_adaptive_card() {
    let fields = json!({"title": "T", "facts": r#"[{"name": "n", "value": "v"}]"#});
    let seen = request("teams-workflows", "recipientUrls: {ops: URL/flow}", fields).await;
    let card = &seen.json()["attachments"][0]["content"];
    assert_eq!((seen.line.as_str(), &card["type"]), ("POST /flow", &json!("AdaptiveCard")));
    assert_eq!([&card["body"][0]["text"], &card["body"][1]["text"]], ["T", "Hello"]);
    assert_eq!(card["body"][2]["facts"], json!([{"title": "n", "value": "v"}]));
}

#[tokio::test]
async fn mattermost_gets_a_post() {
    let seen =
        request("mattermost", "{apiURL: URL/, token: t}", json!({"attachments": "[{}]"})).await;
    assert_eq!(seen.line, "POST /api/v4/posts");
    assert_eq!(seen.headers["authorization"], "Bearer t");
    assert_eq!(
        seen.json(),
        json!({"channel_id": "ops", "message": "Hello", "props": {"attachments": [{}]}})
    );
}

#[tokio::test]
async fn google_chat_gets_text_or_cards_in_a_thread() {
    let settings = "webhooks: {ops: URL/space}";
    assert_eq!(request("googlechat", settings, Value::Null).await.json(), json!({"text": "Hello"}));
    let seen = request(
        "googlechat",
        settings,
        json!({"cardsV2": "- header: {title: T}", "threadKey": "k"}),
    )
    .await;

    assert!(seen.line.starts_with("POST /space?threadKey=k&"), "{}", seen.line);
    assert_eq!(
        seen.json(),
        json!({"cardsV2": [{"cardId": "id-1-0", "card": {"header": {"title": "T"}}}]})
    );
}

#[tokio::test]
async fn telegram_gets_a_channel_or_a_topic() {
    let settings = "{apiURL: URL/, token: t}";
    let seen = request("telegram", settings, Value::Null).await;
    assert_eq!(seen.line, "POST /bott/sendMessage");
    assert_eq!(seen.json(), json!({"chat_id": "@ops", "text": "Hello", "parse_mode": "Markdown"}));

    let bench = Bench::new("telegram", settings, |_| ok(json!({}))).await;
    bench.send("-100|7", Value::Null).await.unwrap();
    let message = bench.take()[0].json();
    assert_eq!([&message["chat_id"], &message["message_thread_id"]], [-100, 7]);
}

#[tokio::test]
async fn pagerduty_gets_an_event_that_a_repeat_cannot_double() {
    let settings = "{apiURL: URL/, serviceKeys: {ops: k}}";
    let seen =
        request("pagerdutyv2", settings, json!({"severity": "critical", "source": "shop"})).await;
    assert_eq!(seen.line, "POST /v2/enqueue");
    let payload = json!({"summary": "Hello", "severity": "critical", "source": "shop"});
    let event = json!({"routing_key": "k", "event_action": "trigger", "dedup_key": "id-1", "client": "Argosy", "payload": payload});
    assert_eq!(seen.json(), event);
}

#[tokio::test]
async fn opsgenie_gets_an_alert_for_its_team() {
    let seen =
        request("opsgenie", "{apiUrl: URL/, apiKeys: {ops: k}}", json!({"priority": "P1"})).await;
    assert_eq!(seen.line, "POST /v2/alerts");
    assert_eq!(seen.headers["authorization"], "GenieKey k");
    let team = json!([{"type": "team", "id": "ops"}]);
    let alert = json!({"message": "Hello", "alias": "id-1", "priority": "P1", "responders": team, "source": "Argosy"});
    assert_eq!(seen.json(), alert);
}

#[tokio::test]
async fn one_alertmanager_of_a_cluster_is_enough() {
    let settings = "{targets: ['HOST/down', 'HOST/up'], bearerToken: t}";
    let answer = |line: &str| {
        if line.contains("/up/") { StatusCode::OK } else { StatusCode::BAD_GATEWAY }.into_response()
    };
    let bench = Bench::new("alertmanager", settings, answer).await;
    bench.send("", json!({"labels": {"alertname": "a"}})).await.unwrap();

    let seen = bench.take().into_iter().find(|seen| seen.line == "POST /up/api/v2/alerts").unwrap();
    assert_eq!(seen.headers["authorization"], "Bearer t");
    assert_eq!(seen.json(), json!([{"labels": {"alertname": "a"}}]));
}

#[tokio::test]
async fn grafana_gets_an_annotation_at_the_time_of_the_event() {
    let seen = request("grafana", "{apiUrl: URL/api, apiKey: k}", Value::Null).await;
    assert_eq!(seen.line, "POST /api/annotations");
    assert_eq!(
        seen.json(),
        json!({"time": time(NOON).timestamp_millis(), "tags": ["ops"], "text": "Hello"})
    );
}

/// `validateGeneratorURL` in <https://github.com/prometheus/alertmanager/blob/main/api/v2/models/alert.go>
#[tokio::test]
async fn alertmanager_gets_an_absolute_url_or_none() {
    for (given, sent) in [
        ("ghcr.io/org/charts", json!("https://ghcr.io/org/charts")),
        ("no url", Value::Null),
        ("", Value::Null),
    ] {
        let fields = json!({"labels": {"a": "b"}, "generatorURL": given});
        assert_eq!(
            request("alertmanager", "targets: [HOST]", fields).await.json()[0]["generatorURL"],
            sent
        );
    }
}

/// <https://learn.microsoft.com/microsoftteams/platform/webhooks-and-connectors/how-to/connectors-using>
#[tokio::test]
async fn a_teams_connector_gets_a_card_and_may_refuse_with_200() {
    let answer = |line: &str| {
        if line.ends_with("busy") { "Teams endpoint returned HTTP error 429" } else { "1" }
            .into_response()
    };
    let bench = Bench::new("teams", "recipientUrls: {ops: URL/ops, busy: URL/busy}", answer).await;

    bench.send("ops", json!({"title": "T", "facts": r#"[{"name": "n"}]"#})).await.unwrap();
    let card = bench.take()[0].json();
    assert_eq!(
        [&card["@type"], &card["text"], &card["sections"][0]["facts"][0]["name"]],
        ["MessageCard", "Hello", "n"]
    );

    for recipient in ["busy", "not yet listed"] {
        assert!(matches!(bench.send(recipient, Value::Null).await, Err(Failure::Temporary { .. })));
    }
}

/// <https://developer.rocket.chat/apidocs/post-message>
#[tokio::test]
async fn rocket_chat_gets_a_login_and_a_post() {
    let session = |_: &str| ok(json!({"data": {"authToken": "t", "userId": "u"}}));
    let bench =
        Bench::new("rocketchat", "{serverUrl: URL/, email: cd@example.com, password: p}", session)
            .await;
    bench.send("#ops", Value::Null).await.unwrap();

    let seen = bench.take();
    assert_eq!(seen[0].json(), json!({"user": "cd@example.com", "password": "p"}));
    assert_eq!(seen[1].json(), json!({"channel": "#ops", "text": "Hello"}));
    assert_eq!([&seen[1].headers["x-auth-token"], &seen[1].headers["x-user-id"]], ["t", "u"]);
}

/// <https://docs.newrelic.com/docs/apm/apm-ui-pages/events/record-deployments/>
#[tokio::test]
async fn new_relic_gets_a_deployment() {
    let seen = request("newrelic", "{apiURL: URL/, apiKey: k}", json!({"revision": "abc"})).await;

    assert_eq!(
        (seen.line.as_str(), seen.headers["x-api-key"].as_bytes()),
        ("POST /v2/applications/ops/deployments.json", &b"k"[..])
    );
    assert_eq!(seen.json(), json!({"deployment": {"revision": "abc", "description": "Hello"}}));
}

/// <https://pushover.net/api#messages>
#[tokio::test]
async fn pushover_gets_a_form() {
    let seen = request("pushover", "{apiURL: URL/, token: t}", Value::Null).await;
    assert_eq!([seen.line, seen.body], ["POST /1/messages.json", "token=t&user=ops&message=Hello"]);
}

/// <https://developer.webex.com/docs/api/v1/messages/create-a-message>
#[tokio::test]
async fn webex_gets_markdown_for_a_room() {
    let seen = request("webex", "{apiURL: URL/, token: t}", Value::Null).await;
    assert_eq!(
        (seen.line.as_str(), seen.json()),
        ("POST /v1/messages", json!({"roomId": "ops", "markdown": "Hello"}))
    );
}

/// <https://docs.aws.amazon.com/AWSSimpleQueueService/latest/APIReference/API_SendMessage.html>
#[tokio::test]
async fn sqs_gets_a_signed_message_that_a_repeat_cannot_double() {
    let settings =
        "{endpointUrl: URL/, region: eu-west-1, key: KEY, secret: word, queue: alerts.fifo}";
    let bench = Bench::new("awssqs", settings, |_| ok(json!({"QueueUrl": "there"}))).await;
    bench.send("", json!({"messageGroupId": "shop"})).await.unwrap();

    let seen = bench.take();
    assert_eq!(seen[0].json(), json!({"QueueName": "alerts.fifo"}));
    assert_eq!(seen[1].headers["x-amz-target"], "AmazonSQS.SendMessage");
    assert!(
        seen[1].headers["authorization"].to_str().unwrap().contains("/eu-west-1/sqs/aws4_request")
    );
    assert_eq!(
        seen[1].json(),
        json!({"QueueUrl": "there", "MessageBody": "Hello", "MessageGroupId": "shop", "MessageDeduplicationId": "id-1"})
    );
}
