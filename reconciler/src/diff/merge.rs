//! The three-way merge of what we asked for before, what we ask for now, and what is live.

use serde_json::{Map, Value};

use super::fields::{Fields, ListKind, key_field};
use crate::object::items;

/// The field sets that tell a value's structure, and which parts of it are other managers'.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub all: Fields<'a>,
    pub foreign: Fields<'a>,
}

impl Layout<'_> {
    fn field(self, name: &str) -> Self {
        Self { all: self.all.field(name), foreign: self.foreign.field(name) }
    }

    fn item(self, item: &Value) -> Self {
        Self { all: self.all.item(item), foreign: self.foreign.item(item) }
    }
}

pub fn three_way(previous: &Value, desired: &Value, live: &Value, layout: Layout<'_>) -> Value {
    match (desired, live) {
        _ if layout.all.is_leaf() => desired.clone(),
        (Value::Object(desired), Value::Object(live)) => {
            merge_map(previous, desired, live, layout).into()
        }
        (Value::Array(desired), Value::Array(live)) => {
            merge_list(items(previous), desired, live, layout).into()
        }
        _ => desired.clone(),
    }
}

fn merge_map(
    previous: &Value,
    desired: &Map<String, Value>,
    live: &Map<String, Value>,
    layout: Layout<'_>,
) -> Map<String, Value> {
    // The other fields of a union belong to its old `type`: RollingUpdate's are invalid in Recreate.
    let retyped = !desired.contains_key("apiVersion")
        && matches!((desired.get("type"), live.get("type")), (Some(new), Some(old)) if new != old);
    let mut merged = Map::new();
    for (name, value) in live.iter().filter(|(name, _)| !desired.contains_key(*name)) {
        let layout = layout.field(name);
        let kept = match previous.get(name) {
            Some(dropped) => remainder(dropped, value, layout),
            None => (!retyped || layout.foreign.is_present()).then(|| value.clone()),
        };
        merged.extend(kept.map(|value| (name.clone(), value)));
    }
    for (name, value) in desired {
        let layout = layout.field(name);
        let value = match live.get(name) {
            Some(live) => three_way(&previous[name], value, live, layout),
            // Owned and yet absent: the server does not store this field's zero value.
            None if is_zero(value) && layout.all.is_present() => continue,
            None => value.clone(),
        };
        merged.insert(name.clone(), value);
    }
    merged
}

/// What is left of a field that Git dropped: the parts that others added to it.
fn remainder(dropped: &Value, live: &Value, layout: Layout<'_>) -> Option<Value> {
    if !layout.foreign.is_present() || layout.all.is_leaf() {
        return None;
    }
    let nothing = if live.is_array() { Value::Array(vec![]) } else { Map::new().into() };
    Some(three_way(dropped, &nothing, live, layout)).filter(|rest| *rest != nothing)
}

/// Our items take the places of our live ones, in Git's order; other managers' items stay put.
fn merge_list(
    previous: &[Value],
    desired: &[Value],
    live: &[Value],
    layout: Layout<'_>,
) -> Vec<Value> {
    let kind = layout.all.list_kind();
    let same = |a: &Value, b: &Value| match &kind {
        ListKind::Keyed(key) => key.iter().all(|name| key_field(a, name) == key_field(b, name)),
        ListKind::Set | ListKind::Atomic => a == b,
    };
    if matches!(kind, ListKind::Atomic) {
        return desired.to_vec();
    }
    let only = |list: &'_ [Value], item: &Value| {
        let mut found = list.iter().enumerate().filter(|(_, other)| same(other, item));
        found.next().filter(|_| found.next().is_none()).map(|(at, _)| at)
    };
    // Items that share a key cannot be paired up, and are written as Git has them.
    let mut ours = desired.iter().map(|item| match (only(desired, item), only(live, item)) {
        (Some(_), Some(at)) => {
            let previous = only(previous, item).map_or(&Value::Null, |at| &previous[at]);
            three_way(previous, item, &live[at], layout.item(&live[at]))
        }
        _ => item.clone(),
    });
    let mut merged = Vec::new();
    for item in live {
        if desired.iter().chain(previous).any(|other| same(other, item)) {
            merged.extend(ours.next());
        } else {
            merged.push(item.clone());
        }
    }
    merged.extend(ours);
    merged
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

/// Adds to `base` the fields and items of `more` that it lacks.
pub fn overlay(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            for (name, value) in more {
                overlay(base.entry(name).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(more)) => {
            for item in more {
                let name = item.get("name");
                let same = |other: &&mut Value| {
                    **other == item || (name.is_some() && other.get("name") == name)
                };
                match base.iter_mut().find(same) {
                    Some(known) => overlay(known, item),
                    None => base.push(item),
                }
            }
        }
        (base @ Value::Null, more) => *base = more,
        _ => {}
    }
}
