use super::*;

async fn slack(answer: Value) -> Bench {
    let settings = "{apiURL: URL/api/, token: $token, icon: ':ship:'}";
    Bench::new("slack", settings, move |_| ok(answer.clone())).await
}

fn posted() -> Value {
    json!({"ok": true, "channel": "C1", "ts": "1.1"})
}

#[tokio::test]
async fn blocks_and_attachments_are_sent_within_slacks_limits() {
    let bench = slack(posted()).await;
    let blocks = json!([{"type": "section", "text": {"text": "x".repeat(4000)}}]).to_string();
    bench
        .send("ops", json!({"blocks": blocks, "attachments": r#"[{"title": "T"}]"#}))
        .await
        .unwrap();

    let seen = bench.take().remove(0);
    let message = seen.json();
    assert_eq!(seen.headers["authorization"], "Bearer s3cr3t-token");
    assert_eq!(
        [&message["channel"], &message["icon_emoji"], &message["attachments"][0]["title"]],
        ["ops", ":ship:", "T"]
    );
    assert_eq!(message["blocks"][0]["text"]["text"].as_str().unwrap().chars().count(), 3000);
}

#[tokio::test]
async fn the_policy_decides_what_follows_the_first_message_even_after_a_restart() {
    let (reply, update) = (
        json!(["POST /api/chat.postMessage", null, "1.1"]),
        json!(["POST /api/chat.update", "1.1", null]),
    );
    for (policy, expected) in [
        ("Post", json!([reply])),
        ("Update", json!([update])),
        ("PostAndUpdate", json!([update, reply])),
    ] {
        let (mut bench, fields) =
            (slack(posted()).await, json!({"groupingKey": "k", "deliveryPolicy": policy}));
        bench.send("ops", fields.clone()).await.unwrap();
        assert!(bench.take()[0].json()["thread_ts"].is_null());

        bench.notes = Notes { secret_store: bench.notes.secret_store.reloaded() };
        bench.send("ops", fields).await.unwrap();
        let calls = bench
            .take()
            .into_iter()
            .map(|seen| json!([seen.line, seen.json()["ts"], seen.json()["thread_ts"]]));
        assert_eq!(calls.collect::<Value>(), expected, "{policy}");
    }
}

#[tokio::test]
async fn not_ok_is_a_failure_though_the_status_is_200() {
    for (error, is_final) in
        [("channel_not_found", true), ("invalid_auth", true), ("ratelimited", false)]
    {
        let bench = slack(json!({"ok": false, "error": error})).await;
        let failure = bench.send("ops", Value::Null).await.unwrap_err();
        assert!(failure.to_string().contains(error));
        assert_eq!(matches!(failure, Failure::Permanent(_)), is_final, "{error}");
    }
}
