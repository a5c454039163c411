//! The functions that notifications add to Rhai and Tera.

use std::sync::LazyLock;

use argosy_scripts::gotemplate::Time;
use argosy_scripts::rhai::rhai::{Array, EvalAltResult};
use argosy_scripts::rhai::{Dynamic, Engine, Sandbox, from_dynamic, to_dynamic};
use argosy_scripts::tera::{self, Kwargs, State, Tera, TeraResult};
use chrono::DateTime;
use serde_json::{Value, json};

use super::Facts;
use crate::fields::Fields;
use crate::repository::{full_name, https_url, query_escape};

const MAX_NUMBERS: usize = 100_000;

type Outcome<T> = Result<T, Box<EvalAltResult>>;

pub(crate) fn sandbox() -> &'static Sandbox {
    static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| {
        Sandbox::with(|engine| {
            extend_rhai(engine);
            super::missing::go_on(engine);
        })
    });
    &SANDBOX
}

/// For translations of Argo CD's conditions, which are false once they walk through a missing field.
pub(crate) fn strict_sandbox() -> &'static Sandbox {
    static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::with(extend_rhai));
    &SANDBOX
}

pub(crate) fn tera() -> &'static tera::Engine {
    static ENGINE: LazyLock<tera::Engine> = LazyLock::new(|| tera::Engine::with(extend_tera));
    &ENGINE
}

fn extend_rhai(engine: &mut Engine) {
    let json = |map: argosy_scripts::rhai::rhai::Map| from_dynamic(&map.into()).unwrap_or_default();
    engine
        // These two replace the sandbox's, to learn that a condition depends on the time.
        .register_fn("now", || Facts::current().read_clock().timestamp())
        .register_fn("seconds_since", |time: &str| -> Outcome<i64> { Ok(seconds_since(time)?) })
        .register_fn("commit_at", |revision: &str| {
            to_dynamic(&Facts::current().commit_value(revision))
        })
        .register_fn("repo_name", full_name)
        .register_fn("repo_https_url", https_url)
        .register_fn("operation_info", move |app, name: &str| {
            to_dynamic(&operation_info(&json(app), name).into())
        })
        .register_fn("app_details", move |app| to_dynamic(&app_details(&json(app))))
        .register_fn("format_go_time", |time: i64, layout: &str| {
            Time::from(DateTime::from_timestamp(time, 0).unwrap_or_default()).format(layout)
        })
        .register_fn("numbers", |first: i64, last: i64| {
            (first..=last).take(MAX_NUMBERS + 1).map(Dynamic::from).collect::<Array>()
        })
        .register_fn("slice", |items: Array, from: Dynamic, to: Dynamic| {
            slice(&items, &from, &to).to_vec()
        })
        .register_fn("slice", |text: &str, from: Dynamic, to: Dynamic| {
            String::from_iter(slice(&text.chars().collect::<Vec<_>>(), &from, &to))
        });
}

fn extend_tera(tera: &mut Tera) {
    tera.register_function(
        "commit_at",
        |arguments: Kwargs, _: &State| -> TeraResult<tera::Value> {
            tera::Value::try_from_serializable(
                &Facts::current().commit_value(arguments.must_get("revision")?),
            )
        },
    );

    tera.register_filter("repo_name", |url: &str, _: Kwargs, _: &State| full_name(url));
    tera.register_filter("repo_https_url", |url: &str, _: Kwargs, _: &State| https_url(url));
    tera.register_filter("query_escape", |text: &str, _: Kwargs, _: &State| query_escape(text));
    tera.register_filter("seconds_since", |time: &str, _: Kwargs, _: &State| -> TeraResult<i64> {
        seconds_since(time).map_err(tera::Error::message)
    });
    tera.register_filter(
        "go_date",
        |time: &str, arguments: Kwargs, _: &State| -> TeraResult<String> {
            // Tera's `now()` ends in the zone's name.
            let time =
                parse_time(time.split('[').next().unwrap_or(time)).map_err(tera::Error::message)?;
            Ok(Time::from(time).format(arguments.must_get("layout")?))
        },
    );

    tera.register_filter(
        "operation_info",
        |app: &tera::Value, arguments: Kwargs, _: &State| -> TeraResult<tera::Value> {
            let app = serde_json::to_value(app).map_err(tera::Error::message)?;
            Ok(operation_info(&app, arguments.must_get("name")?).into())
        },
    );
}

fn parse_time(text: &str) -> Result<DateTime<chrono::Utc>, String> {
    DateTime::parse_from_rfc3339(text)
        .map(|time| time.to_utc())
        .map_err(|_| format!("{text:?} is not an RFC 3339 time"))
}

fn seconds_since(time: &str) -> Result<i64, String> {
    Ok(Facts::current().read_clock().timestamp() - parse_time(time)?.timestamp())
}

/// A bound below zero counts from the end, and `()` is the end on its side.
fn slice<'a, T>(items: &'a [T], from: &Dynamic, to: &Dynamic) -> &'a [T] {
    let place = |bound: &Dynamic| {
        let bound = bound.as_int().ok()?;
        let distance = usize::try_from(bound.unsigned_abs()).unwrap_or(usize::MAX).min(items.len());
        Some(if bound < 0 { items.len() - distance } else { distance })
    };
    items.get(place(from).unwrap_or(0)..place(to).unwrap_or(items.len())).unwrap_or_default()
}

/// An item of the `info` of the requested operation, or else of the last one.
pub(super) fn operation_info(app: &Value, name: &str) -> Option<String> {
    let operations = [&app["operation"], &app["status"]["operationState"]["operation"]];
    let mut items = operations.into_iter().flat_map(|operation| Fields(&operation["info"]).items());
    items.find(|item| item.text("name") == name).map(|item| item.text("value"))
}

/// What Argo CD's `GetAppDetails` gives, as far as the Application itself tells.
pub(super) fn app_details(app: &Value) -> Value {
    let source = Fields(app.pointer("/spec/sources/0").unwrap_or(&app["spec"]["source"]));
    let helm = source.get("helm");
    let pairs = |list, second: &str| -> Vec<Value> {
        helm.get(list)
            .items()
            .map(|item| json!({"Name": item.text("name"), second: item.text(second)}))
            .collect()
    };

    json!({
        "Type": app.pointer("/status/sourceTypes/0").unwrap_or(&app["status"]["sourceType"]),
        "Helm": {
            "Name": source.text("chart"),
            "ValueFiles": helm.get("valueFiles").texts(),
            "Values": helm.text("values"),
            "Parameters": pairs("parameters", "Value"),
            "FileParameters": pairs("fileParameters", "Path"),
        },
        "Kustomize": {"Images": source.get("kustomize").get("images").texts()},
        "Directory": {},
    })
}
