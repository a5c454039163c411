//! A step's checks: a URL that is asked again and again, and a condition on its answer.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use argosy_cluster::{ApiError, ApiResource, Hub};
use argosy_model::{Application, Config, ExposeSecret, Resource, Secret, error_chain};
use argosy_network::{HttpOptions, Redirects, read_body};
use argosy_scripts::rhai::{Sandbox, Script};
use argosy_scripts::tera::{self, Escape, Markup, Template};
use parking_lot::Mutex;
use reqwest::{Client, StatusCode};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

const ORIGINS: &str = "rollout.checkOrigins";
const SECRET_TYPE: &str = "rollout-check";
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER: usize = 1 << 20;
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);

static IN_FLIGHT: Semaphore = Semaphore::const_new(32);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Check {
    pub name: String,
    url: UrlTemplate,
    #[serde(default = "a_minute", deserialize_with = "crate::plan::time")]
    every: Duration,
    #[serde(deserialize_with = "condition")]
    when: Script,
    #[serde(default)]
    failures: usize,
    /// A Secret beside the set, each of whose keys is a header.
    #[serde(default)]
    headers_from: String,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct UrlTemplate {
    text: String,
    template: Template,
}

/// Why a check has no answer, which is neither a pass nor a failure.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CheckError {
    #[error("its url cannot be used: {0}")]
    Url(String),
    #[error("{0} is not listed under {ORIGINS} in argocd-cm")]
    UnlistedOrigin(String),
    #[error("there is no Secret {0} of the secret-type {SECRET_TYPE}")]
    NoSecret(String),
    #[error("its Secret cannot be read: {0}")]
    UnreadableSecret(#[from] ApiError),
    #[error("{0}")]
    Request(String),
    #[error("it was answered with {0}")]
    Refused(StatusCode),
    #[error("the answer is not JSON")]
    NotJson,
    #[error("{0}")]
    Condition(String),
    #[error("its condition gave neither true nor false")]
    NotBoolean,
}

/// From best to worst.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    #[default]
    Passing,
    /// It has no answer, or has not been false often enough.
    Undecided(String),
    Failed(String),
}

/// Runs one check on one URL until it is dropped.
pub struct Monitor {
    verdict: Arc<Mutex<Verdict>>,
    _task: AbortOnDropHandle<()>,
}

fn a_minute() -> Duration {
    Duration::from_mins(1)
}

fn condition<'de, D: Deserializer<'de>>(input: D) -> Result<Script, D::Error> {
    // A missing field must be no answer, and not a comparison that is false.
    static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| {
        Sandbox::with(|engine| {
            engine.set_fail_on_invalid_map_property(true);
        })
    });
    SANDBOX.compile(&String::deserialize(input)?).map_err(de::Error::custom)
}

impl TryFrom<String> for UrlTemplate {
    type Error = tera::TemplateError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self { template: tera::Engine::default().compile(&text)?, text })
    }
}

impl std::fmt::Debug for UrlTemplate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.text.fmt(formatter)
    }
}

impl Check {
    /// Refuses early what would never be asked. An origin with a placeholder is checked when it is.
    pub fn check_origin(&self, config: &Config) -> Result<(), CheckError> {
        let origin = self.url.text.trim().splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
        let origin = origin.split('?').next().unwrap_or_default();
        if origin.contains('{') { Ok(()) } else { allowed(origin, config).map(drop) }
    }

    pub fn url_for(&self, app: &Application) -> Result<String, CheckError> {
        let mut context = tera::Context::new();
        context.insert("app", &app.to_value());
        self.url
            .template
            .render(&context, Escape::text(Markup::Url))
            .map_err(|error| CheckError::Url(error.to_string()))
    }

    fn judge(&self, answer: &[u8]) -> Result<bool, CheckError> {
        let mut result = serde_json::from_slice(answer).map_err(|_| CheckError::NotJson)?;
        drop_blanks(&mut result);

        let outcome = self
            .when
            .eval(&[("result", &result)])
            .map_err(|error| CheckError::Condition(error.to_string()))?;
        outcome.as_bool().ok_or(CheckError::NotBoolean)
    }

    async fn ask(
        &self,
        hub: &Hub,
        namespace: &str,
        url: &str,
        client: &mut Option<Client>,
    ) -> Result<bool, CheckError> {
        let _turn = IN_FLIGHT.acquire().await;
        let config = hub.config();
        let url = allowed(url, &config)?;
        let options = HttpOptions {
            redirects: Redirects::Never,
            ..HttpOptions::for_url(&config, url.as_str())
        };
        let known = client.take().map_or_else(|| options.client(TIMEOUT), Ok);
        let client = client.insert(known.map_err(|error| CheckError::Request(error.to_string()))?);

        let mut request = client.get(url);
        for (name, value) in self.secret(hub, namespace).await?.iter().flat_map(|it| &it.data) {
            request = request.header(name, value.expose_secret().trim());
        }

        let mut response = request
            .send()
            .await
            .map_err(|error| CheckError::Request(error_chain(&error.without_url())))?;
        if !response.status().is_success() {
            return Err(CheckError::Refused(response.status()));
        }
        let answer = read_body(&mut response, MAX_ANSWER)
            .await
            .map_err(|error| CheckError::Request(error.to_string()))?;

        let check = self.clone();
        tokio::task::spawn_blocking(move || check.judge(&answer))
            .await
            .map_err(|error| CheckError::Condition(error.to_string()))?
    }

    async fn secret(&self, hub: &Hub, namespace: &str) -> Result<Option<Arc<Secret>>, CheckError> {
        let name = &self.headers_from;
        let found = if name.is_empty() {
            return Ok(None);
        } else if namespace == hub.namespace() {
            hub.config().secret(name).cloned()
        } else {
            let stored = hub.client().get(&ApiResource::secrets(), namespace, name).await;
            stored?.map(|it| Arc::new(Secret::from_value(&it)))
        };

        let labelled = found.filter(|secret| secret.secret_type() == Some(SECRET_TYPE));
        labelled.map(Some).ok_or_else(|| CheckError::NoSecret(name.clone()))
    }
}

/// `null`, and the `NaN` that Prometheus gives for a ratio without traffic, are missing values.
fn drop_blanks(value: &mut Value) {
    let is_blank = |value: &Value| value.is_null() || value == "NaN";

    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !is_blank(field));
            fields.values_mut().for_each(drop_blanks);
        }
        Value::Array(items) => {
            items.truncate(items.iter().position(is_blank).unwrap_or(items.len()));
            items.iter_mut().for_each(drop_blanks);
        }
        _ => {}
    }
}

fn allowed(url: &str, config: &Config) -> Result<Url, CheckError> {
    let url = Url::parse(url.trim()).map_err(|error| CheckError::Url(error.to_string()))?;
    let entries =
        config.setting(ORIGINS).unwrap_or_default().split([',', ' ', '\n', '\r', '"', '\'']);
    let mut listed = entries
        .filter_map(|entry| Url::parse(entry.trim_start_matches('[').trim_end_matches(']')).ok());

    if listed.any(|entry| entry.origin() == url.origin()) {
        return Ok(url);
    }
    Err(CheckError::UnlistedOrigin(url.origin().ascii_serialization()))
}

impl Monitor {
    /// `changed` is called whenever the verdict has.
    pub fn start(
        hub: Hub,
        namespace: String,
        check: Check,
        url: Result<String, CheckError>,
        changed: impl Fn() + Send + 'static,
    ) -> Self {
        let name = check.name.clone();
        let verdict =
            Arc::new(Mutex::new(Verdict::Undecided(format!("check {name} has yet to answer"))));
        let shared = verdict.clone();

        let task = tokio::spawn(async move {
            let (mut client, mut falses) = (None, 0);
            while falses < check.failures.max(1) {
                let answer =
                    async { check.ask(&hub, &namespace, &url.clone()?, &mut client).await }.await;
                falses =
                    answer.as_ref().map_or(falses, |holds| if *holds { 0 } else { falses + 1 });

                let next = match answer {
                    Ok(true) => Verdict::Passing,
                    Ok(false) if falses >= check.failures => {
                        Verdict::Failed(format!("check {name} is false"))
                    }
                    Ok(false) => Verdict::Undecided(format!(
                        "check {name} has been false, though not {} times in a row",
                        check.failures
                    )),
                    Err(cause) => {
                        Verdict::Undecided(format!("check {name} has no answer: {cause}"))
                    }
                };
                if std::mem::replace(&mut *shared.lock(), next.clone()) != next {
                    changed();
                }
                tokio::time::sleep(check.every.max(SHORTEST_INTERVAL)).await;
            }
        });
        Self { verdict, _task: AbortOnDropHandle::new(task) }
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict.lock().clone()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(url: &str, when: &str) -> Check {
        argosy_model::parse_value(json!({"name": "errors", "url": url, "when": when})).unwrap()
    }

    #[test]
    fn what_is_missing_is_no_answer() {
        let prometheus = check("http://m", "parse_float(result.data.result[0].value[1]) < 0.01");
        let sample = |value| json!({"data": {"result": [{"value": [1, value]}]}});
        let plain = check("http://m", "result.ratio < 0.01");

        for (check, answer, expected) in [
            (&prometheus, sample("0"), Some(true)),
            (&prometheus, sample("0.5"), Some(false)),
            (&prometheus, sample("NaN"), None),
            (&prometheus, json!({"data": {"result": []}}), None),
            (&plain, json!({"ratio": 0}), Some(true)),
            (&plain, json!({"ratio": null}), None),
            (&plain, json!({}), None),
        ] {
            assert_eq!(check.judge(answer.to_string().as_bytes()).ok(), expected, "{answer}");
        }
    }

    #[test]
    fn an_applications_text_stays_text_in_the_url() {
        let mut app = Application::default();
        app.spec.destination.namespace = "a&b=/#".into();

        let url = check("http://m/?ns={{ app.spec.destination.namespace }}", "true").url_for(&app);
        assert_eq!(url.unwrap(), "http://m/?ns=a%26b%3D%2F%23");
    }
}
