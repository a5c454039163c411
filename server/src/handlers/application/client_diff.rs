//! What `argocd app diff` needs to see the fields that a sync would drop.

use argosy_model::names::annotation::LAST_APPLIED;
use serde_json::{Value, json};

use crate::json::Fields;

/// `argocd app diff` works out the next state itself, and learns which fields Git has dropped
/// only from the last-applied annotation, which the compared states lack. So when a sync
/// would drop fields, both states get an annotation that lists them.
pub(super) fn for_client_diff(
    live: Option<&Value>,
    predicted: Option<&Value>,
) -> (Option<Value>, Option<Value>) {
    let dropped = live.zip(predicted).and_then(|(live, predicted)| dropped_fields(live, predicted));
    let annotation = dropped.zip(live).map(|(mut dropped, live)| {
        let identity = json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": {"name": live.at("metadata.name")}});
        json_patch::merge(&mut dropped, &identity);
        json!({"metadata": {"annotations": {LAST_APPLIED: dropped.to_string()}}})
    });

    let annotated = |state: &Value| {
        let mut state = state.clone();
        if let Some(annotation) = &annotation {
            json_patch::merge(&mut state, annotation);
        }
        state
    };
    (live.map(annotated), predicted.map(annotated))
}

/// The parts of `before` that `after` lacks. Items of lists are paired by name.
fn dropped_fields(before: &Value, after: &Value) -> Option<Value> {
    let dropped: Value = match (before, after) {
        (Value::Null, _) => return None,
        (_, Value::Null) => return Some(before.clone()),
        (Value::Object(fields), _) => fields
            .iter()
            .filter_map(|(name, value)| Some((name, dropped_fields(value, &after[name])?)))
            .collect(),
        (Value::Array(items), Value::Array(kept)) => {
            items.iter().filter_map(|item| dropped_item(item, kept)).collect()
        }
        _ => return None,
    };
    (!crate::json::is_zero(&dropped)).then_some(dropped)
}

fn dropped_item(item: &Value, kept: &[Value]) -> Option<Value> {
    let name = item.get("name")?;
    let Some(after) = kept.iter().find(|other| other["name"] == *name) else {
        return Some(item.clone());
    };

    // The client pairs items by one of these.
    let plain = item
        .as_object()?
        .iter()
        .filter(|(key, _)| matches!(key.as_str(), "name" | "containerPort" | "port" | "mountPath"));
    let mut dropped = dropped_fields(item, after)?;
    dropped.as_object_mut()?.extend(plain.map(|(key, value)| (key.clone(), value.clone())));
    Some(dropped)
}
