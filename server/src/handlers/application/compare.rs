//! Desired and live state, as the reconciler sees them. It masks the Secrets.

use argosy_model::ObjectKey;
use argosy_reconciler::ResourceView;
use serde_json::{Value, json};

use super::requested_revisions;
use crate::api::{Call, Reply};
use crate::error::{CallError, Code, Outcome};
use crate::json::{Fields, compact};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub async fn manifests(call: Call) -> Outcome<Reply> {
    let app = call.application()?;
    let revisions = requested_revisions(&call, app.spec.deployed_sources().len())?;
    let rendered = call.api.backend().reconciler.manifests(app, &revisions).await;
    let manifests = rendered.map_err(|error| Code::FailedPrecondition.caused_by(&error))?;
    Ok(json!({"manifests": manifests.iter().map(Value::to_string).collect::<Value>()}).into())
}

async fn inspect(call: &Call) -> Outcome<Vec<ResourceView>> {
    let views = call.api.backend().reconciler.inspect(call.application()?).await;
    views.map_err(|error| Code::FailedPrecondition.caused_by(&error))
}

pub async fn managed_resources(call: Call) -> Outcome<Reply> {
    let wanted = |view: &&ResourceView| {
        let ObjectKey { group, kind, namespace, name } = &view.key;
        let fields = [("group", group), ("kind", kind), ("namespace", namespace), ("name", name)];
        !view.hook
            && fields
                .iter()
                .all(|(field, value)| call.text(field).is_empty() || call.text(field) == *value)
    };
    Ok(json!({"items": inspect(&call).await?.iter().filter(wanted).map(shown).collect::<Value>()})
        .into())
}

fn shown(view: &ResourceView) -> Value {
    let ObjectKey { group, kind, namespace, name } = &view.key;
    let text = |state: Option<&Value>| state.unwrap_or(&Value::Null).to_string();
    let (live, predicted) =
        for_client_diff(view.normalized_live.as_ref(), view.predicted_live.as_ref());
    compact(json!({
        "group": group, "kind": kind, "namespace": namespace, "name": name,
        "hook": view.hook, "modified": view.modified,
        "differences": view.differences.iter().map(ToString::to_string).collect::<Value>(),
        "resourceVersion": view.live.as_ref().map(|live| live.text("metadata.resourceVersion")),
        "targetState": text(view.target.as_ref()), "liveState": text(view.live.as_ref()),
        "normalizedLiveState": text(live.as_ref()), "predictedLiveState": text(predicted.as_ref()),
    }))
}

/// `argocd app diff` works out the next state itself, and learns which fields Git has dropped
/// only from the last-applied annotation, which server-side apply does not write. So when a sync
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

/// Answers from the reconciler's own dry runs. Trying out a caller's manifests with the
/// operator's rights would let a reader probe the cluster.
pub async fn server_side_diff(call: Call) -> Outcome<Reply> {
    let views = inspect(&call).await?;
    let mut items = Vec::new();
    for manifest in
        call.texts("targetManifests").iter().filter(|text| !text.is_empty() && *text != "null")
    {
        let target: Value = serde_json::from_str(manifest)
            .map_err(|error| Code::InvalidArgument.caused_by(&error))?;
        let view =
            views.iter().find(|view| view.target.as_ref() == Some(&target)).ok_or_else(|| {
                CallError::invalid(
                    "a server-side diff takes only the Application's present manifests",
                )
            })?;
        items.push(side_by_side(view));
    }
    let asked = |view: &ResourceView| {
        call.items("liveResources").iter().any(|live| {
            view.key
                == ObjectKey::new(
                    live.text("group"),
                    live.text("kind"),
                    live.text("namespace"),
                    live.text("name"),
                )
        })
    };
    items
        .extend(views.iter().filter(|view| view.target.is_none() && asked(view)).map(side_by_side));
    Ok(json!({"modified": items.iter().any(|item| item.flag("modified")), "items": items}).into())
}

fn side_by_side(view: &ResourceView) -> Value {
    let mut item = shown(view);
    let predicted = view.predicted_live.as_ref().or(view.target.as_ref());
    item["liveState"] = view.normalized_live.as_ref().unwrap_or(&Value::Null).to_string().into();
    item["targetState"] = predicted.unwrap_or(&Value::Null).to_string().into();
    item
}
