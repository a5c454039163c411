//! The functions with which Rhai rules read an object and state its health.
//! Built-in actions have them too.

use std::sync::LazyLock;

use rhai::{Array, Dynamic, Engine, Map};

use crate::rhai::Sandbox;

pub(super) const WAITING: &str = "Waiting for the controller to report a status";
const STATUSES: [&str; 6] =
    ["Healthy", "Suspended", "Progressing", "Missing", "Degraded", "Unknown"];

pub(crate) static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::with(register));

fn register(engine: &mut Engine) {
    for status in STATUSES {
        engine.register_fn(status.to_lowercase(), move || answer(status, &Dynamic::UNIT));
        engine.register_fn(status.to_lowercase(), move |about: Dynamic| answer(status, &about));
    }

    engine
        .register_fn("waiting", || answer("Progressing", &WAITING.into()))
        .register_fn("conditions", |holder: &mut Map| conditions(holder))
        .register_fn("condition", |holder: &mut Map, kind: &str| condition(holder, kind))
        .register_fn("is_true", |holder: &mut Map, kind: &str| state(holder, kind) == "True")
        .register_fn("is_false", |holder: &mut Map, kind: &str| state(holder, kind) == "False")
        .register_fn("by_condition", |holder: &mut Map, kind: &str| by_condition(holder, kind))
        .register_fn("first_true", first_true)
        .register_fn("is_behind", |object: &mut Map, kind: &str| is_behind(object, kind))
        .register_fn("annotate", annotate)
        .register_fn("is_stale", |object: &mut Map| is_stale(object))
        .register_fn("annotation", |object: &mut Map, name: &str| {
            field(object, &["metadata", "annotations", name])
        });
}

/// `about` is a message, or a condition or status that holds one.
fn answer(status: &str, about: &Dynamic) -> Map {
    let message = match about.as_map_ref() {
        Ok(holder) => ["message", "reason", "phase", "state", "type"]
            .into_iter()
            .filter_map(|name| holder.get(name).map(ToString::to_string))
            .find(|text| !text.is_empty()),
        Err(_) => Some(about.to_string()),
    };

    Map::from([
        ("status".into(), status.into()),
        ("message".into(), message.unwrap_or_default().into()),
    ])
}

fn field(holder: &Map, path: &[&str]) -> Dynamic {
    let found = path.split_first().and_then(|(name, rest)| match holder.get(*name)? {
        value if rest.is_empty() => Some(value.clone()),
        value => Some(field(&*value.as_map_ref().ok()?, rest)),
    });
    found.unwrap_or_default()
}

/// Those of an object's status, or those of a part such as a listener.
fn conditions(holder: &Map) -> Array {
    let of_status = field(holder, &["status", "conditions"]).into_array();
    of_status.or_else(|_| field(holder, &["conditions"]).into_array()).unwrap_or_default()
}

fn text(holder: &Dynamic, name: &str) -> String {
    holder.as_map_ref().map(|holder| field(&holder, &[name]).to_string()).unwrap_or_default()
}

/// Without quotes, YAML reads `True` as a boolean.
fn status_of(condition: &Dynamic) -> String {
    match text(condition, "status").as_str() {
        "true" => "True".into(),
        "false" => "False".into(),
        other => other.into(),
    }
}

fn condition(holder: &Map, kind: &str) -> Dynamic {
    conditions(holder)
        .into_iter()
        .rfind(|condition| text(condition, "type") == kind)
        .unwrap_or_default()
}

fn state(holder: &Map, kind: &str) -> String {
    status_of(&condition(holder, kind))
}

fn by_condition(holder: &Map, kind: &str) -> Map {
    let condition = condition(holder, kind);
    match status_of(&condition).as_str() {
        "True" => answer("Healthy", &condition),
        "False" => answer("Degraded", &condition),
        "" => answer("Progressing", &format!("Waiting for the {kind} condition").into()),
        _ => answer("Progressing", &condition),
    }
}

/// Whether the status says that it describes an earlier spec.
fn is_stale(object: &Map) -> bool {
    let number = |path: &[&str]| field(object, path).to_string().parse::<i64>().ok();
    let generations =
        number(&["status", "observedGeneration"]).zip(number(&["metadata", "generation"]));
    generations.is_some_and(|(observed, current)| observed < current)
}

/// Whether the condition says that it describes an earlier spec.
fn is_behind(object: &Map, kind: &str) -> bool {
    let observed = text(&condition(object, kind), "observedGeneration").parse::<i64>().ok();
    let current = field(object, &["metadata", "generation"]).as_int().ok();
    observed.zip(current).is_some_and(|(observed, current)| observed < current)
}

/// The first of these conditions that is True, or `()`.
fn first_true(holder: &mut Map, kinds: Array) -> Dynamic {
    let mut found = kinds.into_iter().map(|kind| condition(holder, &kind.to_string()));
    found.find(|condition| status_of(condition) == "True").unwrap_or_default()
}

/// Sets an annotation of an object or a pod template. `()` removes it.
fn annotate(object: &mut Map, name: &str, value: Dynamic) {
    let map_at = |path: &[&str]| field(object, path).try_cast::<Map>().unwrap_or_default();
    let (mut metadata, mut annotations) =
        (map_at(&["metadata"]), map_at(&["metadata", "annotations"]));
    if value.is_unit() {
        annotations.remove(name);
    } else {
        annotations.insert(name.into(), value);
    }

    metadata.insert("annotations".into(), annotations.into());
    object.insert("metadata".into(), metadata.into());
}
