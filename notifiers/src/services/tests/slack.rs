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
    for (error, is_final) in [
        ("not_in_channel", false),
        ("invalid_auth", false),
        ("ratelimited", false),
        ("invalid_blocks", true),
    ] {
        let bench = slack(json!({"ok": false, "error": error})).await;
        let failure = bench.send("ops", Value::Null).await.unwrap_err();
        assert!(failure.to_string().contains(error));
        assert_eq!(matches!(failure, Failure::Permanent(_)), is_final, "{error}");
    }
}

/// <https://docs.slack.dev/reference/methods/chat.update>
#[tokio::test]
async fn an_update_clears_attachments_is_short_and_is_posted_anew_if_its_message_is_gone() {
    let answer = |line: &str| {
        ok(if line.ends_with("update") {
            json!({"ok": false, "error": "message_not_found"})
        } else {
            posted()
        })
    };
    let bench = Bench::new("slack", "{apiURL: URL/api/, token: t}", answer).await;
    let content = Content {
        message: "x".repeat(5000),
        fields: json!({"groupingKey": "k", "deliveryPolicy": "Update"}),
    };
    for _ in 0..2 {
        bench.attempt(&Destination::new("it", "ops"), &content).send().await.unwrap();
    }

    let [_, update, again] =
        bench.take().iter().map(Seen::json).collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(
        (&update["attachments"], update["text"].as_str().unwrap().chars().count()),
        (&json!([]), 4000)
    );
    assert_eq!((&again["channel"], &again["thread_ts"]), (&json!("ops"), &Value::Null));
}
