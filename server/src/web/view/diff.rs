//! Live and desired manifests, side by side.

use std::ops::Range;
use std::time::Duration;

use argosy_model::names::annotation;
use argosy_model::yaml;
use serde_json::{Value, json};
use similar::{DiffOp, DiffTag, TextDiff};

use super::resource_id;

use crate::json::compact;
use crate::messages::{NamesObject, ResourceDiff};
use crate::web::query::Query;

const PAGE_SIZE: usize = 25;
const MAX_ROWS: usize = 1000;
const CONTEXT_LINES: usize = 4;
/// After this the diff is still right, but no longer the shortest.
const SEARCH_TIME: Duration = Duration::from_millis(100);

pub fn of_resources(items: &[ResourceDiff], query: &Query) -> Value {
    let mut changed: Vec<_> = items.iter().filter(|item| item.modified).collect();
    let pager = query.keep_page(&mut changed, PAGE_SIZE);
    json!({"pager": pager, "resources": changed.into_iter().map(of_resource).collect::<Value>()})
}

/// A manifest as YAML, without the bookkeeping that would bury the rest.
pub fn readable(json: &str) -> String {
    let mut object: Value = serde_json::from_str(json).unwrap_or_default();
    let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else {
        return String::new();
    };

    metadata.remove("managedFields");
    if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
        annotations.remove(annotation::LAST_APPLIED);
    }

    object["metadata"] = compact(object["metadata"].take());
    yaml::write(&object)
}

fn of_resource(item: &ResourceDiff) -> Value {
    let first_of = |states: [&str; 2]| {
        states.into_iter().map(readable).find(|text| !text.is_empty()).unwrap_or_default()
    };
    let (live, desired) = (
        first_of([&item.normalized_live_state, &item.live_state]),
        first_of([&item.predicted_live_state, &item.target_state]),
    );
    let mut rows = side_by_side(&live, &desired);
    let (key, hidden) = (item.key(), rows.len().saturating_sub(MAX_ROWS));
    rows.truncate(MAX_ROWS);

    let change = match (live.is_empty(), desired.is_empty()) {
        (true, _) => "Create",
        (_, true) => "Prune",
        _ => "Update",
    };

    json!({
        "id": resource_id(&key), "kind": key.kind, "namespace": key.namespace, "name": key.name,
        "change": change, "fields": item.differences, "rows": rows, "hidden": hidden,
    })
}

/// Rows of `{left, right, changed}`, with `{gap}` where equal lines are left out.
pub fn side_by_side(old: &str, new: &str) -> Vec<Value> {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let groups = TextDiff::configure()
        .timeout(SEARCH_TIME)
        .diff_slices(&old, &new)
        .grouped_ops(CONTEXT_LINES);
    let (mut rows, mut next_line) = (Vec::new(), 0);

    for step in groups.iter().flatten() {
        if step.tag() == DiffTag::Equal && step.old_range().start > next_line {
            rows.push(json!({"gap": step.old_range().start - next_line}));
        }
        next_line = next_line.max(step.old_range().end);
        rows.extend(rows_of(step, &old, &new));
    }

    rows
}

fn rows_of<'a>(
    step: &DiffOp,
    old: &'a [&str],
    new: &'a [&str],
) -> impl Iterator<Item = Value> + use<'a> {
    let (tag, left, right) = step.as_tag_tuple();
    (0..left.len().max(right.len())).map(move |offset| {
        let line = |lines: &'a [&str], range: &Range<usize>| range.clone().nth(offset).and_then(|index| Some((index + 1, *lines.get(index)?)));
        let (left, right) = (line(old, &left), line(new, &right));
        json!({"changed": tag != DiffTag::Equal, "left": side(left, right), "right": side(right, left)})
    })
}

/// A line in three parts, of which the middle one is where it differs from the line opposite.
fn side(line: Option<(usize, &str)>, opposite: Option<(usize, &str)>) -> Option<Value> {
    let (number, text) = line?;
    let other = opposite.map_or(text, |(_, other)| other);
    let start = shared_bytes(text.chars(), other.chars());
    let ((before, rest), (_, other_rest)) = (text.split_at(start), other.split_at(start));
    let (middle, after) =
        rest.split_at(rest.len() - shared_bytes(rest.chars().rev(), other_rest.chars().rev()));
    Some(json!({"number": number, "before": before, "middle": middle, "after": after}))
}

fn shared_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}
