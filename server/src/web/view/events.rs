//! Kubernetes Events.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::api::Listed;
use crate::json::Fields;
use crate::messages::Event;

const MAX_EVENTS: usize = 200;

pub fn newest_first(list: &Listed<Event>) -> Value {
    let mut events: Vec<_> = list.items.iter().map(|event| &event.0).collect();
    events.sort_by_key(|event| Reverse((time_of(event), event.text("metadata.name"))));
    let shown = events.into_iter().take(MAX_EVENTS).map(|event| {
        json!({
            "time": time_of(event), "warning": event.text("type") == "Warning", "count": event.int("count"),
            "reason": event.text("reason"), "message": event.text("message"),
        })
    });
    shown.collect()
}

/// Which field is set depends on the API that the event was written through.
fn time_of(event: &Value) -> &str {
    let times =
        ["lastTimestamp", "eventTime", "metadata.creationTimestamp"].map(|field| event.text(field));
    times.into_iter().find(|time| !time.is_empty()).unwrap_or_default()
}
