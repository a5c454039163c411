//! Amazon SQS, in its JSON protocol. The recipient is a queue's name, in place of the service's.

use argosy_network::cloud::aws::{Account, Signer};
use argosy_scripts::tera::Escape;
use reqwest::Method;
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http};
use crate::fields::without_blanks;

pub(super) const KIND: Kind = Kind {
    name: "awssqs",
    required_settings: &[],
    other_settings: &["queue", "account", "region", "endpointUrl", "key", "secret"],
    fields: &["messageAttributes", "messageGroupId"],
    rate: 50.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let (settings, fields) = (attempt.settings(), attempt.fields());
    let keys = settings
        .get("key")
        .is_set()
        .then(|| (settings.text("key"), settings.text("secret").into()));
    let account = Account { region: settings.text("region"), keys, ..Account::default() };
    let signer = Signer::new(&account).await.map_err(|error| Failure::retry(error.to_string()))?;

    let name = Some(attempt.to.recipient.clone())
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| settings.text("queue"));
    let queue = json!({"QueueName": name, "QueueOwnerAWSAccountId": settings.text("account")});
    let queue = call(attempt, &signer, "GetQueueUrl", queue).await;
    let queue = queue.map_err(|failure| Failure::retry(failure.to_string()))?;

    let attributes = fields.get("messageAttributes").entries().filter(|(_, value)| value.is_set());
    let attributes = attributes
        .map(|(name, value)| (name, json!({"DataType": "String", "StringValue": value.as_text()})));
    let message = json!({
        "QueueUrl": queue["QueueUrl"],
        "MessageBody": attempt.content.message,
        "MessageAttributes": attributes.collect::<Value>(),
        "MessageGroupId": fields.text("messageGroupId"),
        "MessageDeduplicationId": (name.rsplit('.').next() == Some("fifo")).then_some(attempt.id),
    });
    call(attempt, &signer, "SendMessage", message).await.map(drop)
}

async fn call(
    attempt: &Attempt<'_>,
    signer: &Signer,
    action: &str,
    input: Value,
) -> Result<Value, Failure> {
    let url = attempt.settings().text_or("endpointUrl", &signer.endpoint("sqs"));
    let request = signer.json_call(
        "sqs",
        &url,
        ("1.0", &format!("AmazonSQS.{action}")),
        &without_blanks(input),
    );
    let (head, body) = request.map_err(|error| Failure::retry(error.to_string()))?.into_parts();

    match http::call(attempt.request(Method::POST, &url)?.headers(head.headers).body(body)).await {
        // AWS says 400 for throttling, expired keys and missing rights as well.
        Err(Failure::Permanent(reason))
            if !reason.contains("InvalidMessage") && !reason.contains("Parameter") =>
        {
            Err(Failure::retry(reason))
        }
        outcome => Ok(outcome?.json),
    }
}
