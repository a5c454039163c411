//! Each service against a stand-in that keeps what it is sent.

mod github;
mod incidents;
mod requests;
mod slack;

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde_json::json;

use super::*;
use crate::outbox::SecretStore;
use crate::settings::Settings;
use crate::testing::{HOSTILE, NOON, inputs, time};

struct Seen {
    /// The method, the path and the query.
    line: String,
    headers: HeaderMap,
    body: String,
}

impl Seen {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

type Answer = Box<dyn Fn(&str) -> Response + Send + Sync>;
type Shared = Arc<(Answer, Mutex<Vec<Seen>>)>;

/// A service whose `URL` is the stand-in.
struct Bench {
    settings: Settings,
    transport: Transport,
    notes: Notes,
    shared: Shared,
}

fn ok(body: Value) -> Response {
    axum::Json(body).into_response()
}

async fn keep(
    State(shared): State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let line = format!("{method} {uri}");
    let answer = shared.0(&line);
    shared.1.lock().push(Seen { line, headers, body });
    answer
}

impl Bench {
    async fn new(
        kind: &str,
        settings: &str,
        answer: impl Fn(&str) -> Response + Send + Sync + 'static,
    ) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let shared: Shared = Arc::new((Box::new(answer), Mutex::default()));
        let router = axum::Router::new().fallback(keep).with_state(Arc::clone(&shared));
        tokio::spawn(axum::serve(listener, router).into_future());

        let text = settings.replace("URL/", "http://HOST/").replace("HOST", &host);
        let settings = Settings::load(&inputs(&[(&format!("service.{kind}.it"), &text)], &[]));
        let notes = Notes { secret_store: SecretStore::new(Notes::LAYOUT) };
        Self { settings, transport: Transport::new(Arc::default()), notes, shared }
    }

    fn attempt<'a>(&'a self, to: &'a Destination, content: &'a Content) -> Attempt<'a> {
        let Self { transport, notes, .. } = self;
        let service = self.settings.service("it").unwrap();
        Attempt { id: "id-1", created: time(NOON), to, content, service, transport, notes }
    }

    async fn send(&self, recipient: &str, fields: Value) -> Result<(), Failure> {
        let content = Content { message: "Hello".into(), fields };
        self.attempt(&Destination::new("it", recipient), &content).send().await
    }

    fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.shared.1.lock())
    }
}

#[tokio::test]
async fn an_answer_says_whether_and_when_to_try_again() {
    let minute = Some(Some(Duration::from_mins(1)));
    for (status, header, retry) in [
        (503, "x-other", Some(None)),
        (408, "x-other", Some(None)),
        (429, "retry-after", minute),
        (403, "retry-after", minute),
        (401, "x-other", Some(None)),
        (403, "x-other", Some(None)),
        (404, "x-other", Some(None)),
        (400, "x-other", None),
        (422, "x-other", None),
    ] {
        let status = StatusCode::from_u16(status).unwrap();
        let answer = move |_: &str| (status, [(header, "60")]).into_response();
        let bench = Bench::new("webhook", "url: URL/", answer).await;
        let found = match bench.send("", Value::Null).await.unwrap_err() {
            Failure::Temporary { retry_after, .. } => Some(retry_after),
            Failure::Permanent(_) => None,
        };
        assert_eq!(found, retry, "{status} {header}");
    }
}

#[tokio::test]
async fn a_refusal_is_not_final_while_the_secret_lacks_a_key() {
    let refuse = |_: &str| StatusCode::BAD_REQUEST.into_response();
    let bench = Bench::new("grafana", "{apiUrl: URL/, apiKey: $absent}", refuse).await;
    assert!(matches!(bench.send("", Value::Null).await, Err(Failure::Temporary { .. })));
}

#[tokio::test]
async fn a_mail_has_a_stable_id_and_no_header_from_its_data() {
    let bench =
        Bench::new("email", "{host: localhost, from: cd@example.com}", |_| ok(Value::Null)).await;
    let content = Content { message: "Hello".into(), fields: json!({"subject": HOSTILE}) };
    let mail = email::message(&bench.attempt(&Destination::parse("it:ops@example.com"), &content))
        .unwrap();
    assert_eq!(mail.headers().get_raw("Message-ID"), Some("<id-1@example.com>"));
    assert_eq!(mail.headers().get_raw("Subject"), Some(&*HOSTILE.replace("\r\n", " ")));

    let injected = Destination::parse("it:ops@example.com\r\nBcc: all@example.com");
    assert!(matches!(
        email::message(&bench.attempt(&injected, &content)),
        Err(Failure::Permanent(_))
    ));
}

#[test]
fn a_mail_password_leaves_the_machine_only_encrypted() {
    for (host, port, user, mode) in [
        ("smtp.example.com", 465, "", "implicit"),
        ("smtp.example.com", 587, "", "starttls"),
        ("smtp.example.com", 25, "cd", "starttls"),
        ("smtp.example.com", 25, "", "opportunistic"),
        ("127.0.0.1", 25, "cd", "opportunistic"),
    ] {
        assert_eq!(email::tls_mode(Fields(&json!({"host": host, "username": user})), port), mode);
    }
}

/// <https://docs.github.com/en/rest/using-the-rest-api/rate-limits-for-the-rest-api#exceeding-the-rate-limit>
#[tokio::test]
async fn a_secondary_rate_limit_is_waited_out_for_a_minute() {
    let refuse = |_: &str| {
        (StatusCode::FORBIDDEN, "You have exceeded a secondary rate limit.").into_response()
    };
    let failure = Bench::new("webhook", "url: URL/", refuse).await.send("", Value::Null).await;

    assert!(
        matches!(failure, Err(Failure::Temporary { retry_after: Some(pause), .. }) if pause.as_secs() == 60)
    );
}

#[tokio::test]
async fn the_timeout_is_a_setting_and_back_off_grows() {
    let bench =
        Bench::new("webhook", "{url: URL/, timeout: 2m, retryMax: 4}", |_| ok(Value::Null)).await;
    let service = bench.settings.service("it").unwrap();
    assert_eq!((service.timeout.as_secs(), service.max_retries), (120, Some(4)));

    let waited: Duration = (1..200).map(|failures| service.backoff.after(failures)).sum();
    assert!(waited > Duration::from_hours(24));
}

/// RFC 4954, section 4: a client logs in only where the server offers it.
#[tokio::test]
async fn mail_passes_a_relay_that_offers_no_login() {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (input, mut output) = stream.into_split();
            let (mut lines, mut in_data) = (BufReader::new(input).lines(), false);
            output.write_all(b"220 relay\r\n").await.ok();

            while let Ok(Some(line)) = lines.next_line().await {
                let answer = match line.as_str() {
                    "DATA" => "354 go on\r\n",
                    text if in_data && text != "." => "",
                    _ => "250 fine\r\n",
                };
                in_data = !answer.starts_with("250");
                output.write_all(answer.as_bytes()).await.ok();
            }
        }
    });

    let settings = format!(
        "{{host: 127.0.0.1, port: {port}, from: cd@example.com, username: cd, password: unused}}"
    );
    let bench = Bench::new("email", &settings, |_| ok(Value::Null)).await;
    assert_eq!(bench.send("ops@example.com", Value::Null).await, Ok(()));
}
