//! The three-way merge of what Git said last, what it says now, and what is live.
//!
//! What Git says now wins. What it has dropped goes, whoever else wrote it. What it never named
//! stays, for as long as the map or list that holds it does.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::fields::{Fields, key_field};
use super::layout::{ListLayout, Place};
use crate::object::{Object, items};

#[derive(Clone, Copy)]
pub struct Merge<'a> {
    pub place: Place<'a>,
    /// The fields of other managers, where what Git said last is known only from what we own. We
    /// may own a map that Git never named, so such a map goes only if nobody else has a part in it.
    pub foreign: Fields<'a>,
}

impl<'a> Merge<'a> {
    pub fn value(self, previous: &Value, desired: &'a Value, live: &'a Value) -> Value {
        match (desired, live) {
            (Value::Object(_), Value::Object(live)) if !self.place.is_replaced_whole() => {
                self.map(previous, desired, live).into()
            }
            (Value::Array(desired), Value::Array(live)) => {
                self.list(items(previous), desired, live).into()
            }
            _ => desired.clone(),
        }
    }

    fn field(self, name: &'a str) -> Self {
        Self { place: self.place.field(name), foreign: self.foreign.field(name) }
    }

    fn map(
        self,
        previous: &Value,
        desired: &'a Value,
        live: &'a Map<String, Value>,
    ) -> Map<String, Value> {
        let mut merged = Map::new();
        for (name, value) in live.iter().filter(|(name, _)| desired.get(name).is_none()) {
            let kept = match previous.get(name) {
                Some(dropped) => self.field(name).remainder(dropped, value),
                None => (!self.displaces(name, previous, desired)).then(|| value.clone()),
            };
            merged.extend(kept.map(|value| (name.clone(), value)));
        }

        for (name, value) in desired.as_object().into_iter().flatten() {
            let value = match live.get(name) {
                Some(live) => self.field(name).value(&previous[name], value, live),
                None if self.place.omits_empty_lists() && *value == EMPTY_LIST => continue,
                None => value.clone(),
            };
            merged.insert(name.clone(), value);
        }
        merged
    }

    /// Whether what Git says of this map leaves no room for a live field that it never named.
    fn displaces(self, name: &'a str, previous: &Value, desired: &Value) -> bool {
        let (place, alternatives) = (self.place.field(name), self.place.alternatives());
        let is_chosen = |other: &&str| desired.get(other).is_some_and(|value| value != "");
        let is_dropped = |other| previous.get(other).is_some() && !is_chosen(&other);

        (self.place.retains_only_gits_fields()
            && desired.as_object().is_some_and(|it| !it.is_empty()))
            || (alternatives.contains(&name) && alternatives.iter().any(is_chosen))
            || place.is_ruled_out_by(desired.text("type"))
            || place.alias_of().is_some_and(is_dropped)
    }

    /// What is left of a field that Git has dropped.
    fn remainder(self, dropped: &Value, live: &'a Value) -> Option<Value> {
        if !self.place.is_shared() && !self.foreign.has_children() {
            return None;
        }

        let rest: Value = match live {
            Value::Object(live) => self.map(dropped, &Value::Null, live).into(),
            Value::Array(live) => self.list(items(dropped), &[], live).into(),
            _ => return None,
        };
        (rest != EMPTY_LIST && rest.as_object().is_none_or(|rest| !rest.is_empty())).then_some(rest)
    }

    fn list(self, previous: &[Value], desired: &'a [Value], live: &'a [Value]) -> Vec<Value> {
        let layout = self.place.list();
        if layout == ListLayout::Atomic {
            return desired.to_vec();
        }

        let [previous_ids, desired_ids, live_ids] =
            [previous, desired, live].map(|it| identities(it, layout));
        let [in_previous, in_desired, in_live] = [&previous_ids, &desired_ids, &live_ids]
            .map(|ids| ids.iter().enumerate().map(|(at, id)| (id, at)).collect::<HashMap<_, _>>());

        let ours = desired.iter().zip(&desired_ids).map(|(item, id)| {
            let Some(&at) = in_live.get(id) else { return (None, item.clone()) };
            let previous = in_previous.get(id).map_or(&Value::Null, |at| &previous[*at]);
            let merge = Self { foreign: self.foreign.item(&live[at]), ..self };
            (Some(at), merge.value(previous, item, &live[at]))
        });

        // Ports have unique names, so one with the name of ours is ours with another number.
        let is_renumbered = |item: &Value| {
            matches!(layout, ListLayout::Keyed([_, "protocol"]))
                && item["name"].is_string()
                && desired.iter().any(|ours| ours["name"] == item["name"])
        };
        let theirs = live.iter().zip(&live_ids).enumerate().filter(|(_, (item, id))| {
            !in_desired.contains_key(id) && !in_previous.contains_key(id) && !is_renumbered(item)
        });

        interleave(ours, theirs.map(|(at, (item, _))| (at, item.clone())))
    }
}

const EMPTY_LIST: Value = Value::Array(Vec::new());

/// Each item's key, and how many before it have the same: real charts repeat keys.
fn identities(list: &[Value], layout: ListLayout) -> Vec<(Vec<&Value>, usize)> {
    let mut seen = HashMap::new();
    let identify = |item| {
        let key: Vec<&Value> = match layout {
            ListLayout::Keyed(fields) => fields.iter().map(|name| key_field(item, name)).collect(),
            ListLayout::Set | ListLayout::Atomic => vec![item],
        };
        let count = seen.entry(key.clone()).or_insert(0);
        *count += 1;
        (key, *count)
    };
    list.iter().map(identify).collect()
}

/// Git's items in Git's order. Each of the others stays before those that it was before.
fn interleave(
    ours: impl Iterator<Item = (Option<usize>, Value)>,
    theirs: impl Iterator<Item = (usize, Value)>,
) -> Vec<Value> {
    let (mut merged, mut theirs) = (Vec::new(), theirs.peekable());
    for (live_position, item) in ours {
        while let Some((_, earlier)) = theirs.next_if(|(at, _)| Some(*at) < live_position) {
            merged.push(earlier);
        }
        merged.push(item);
    }

    merged.extend(theirs.map(|(_, item)| item));
    merged
}

/// Adds to `base` the fields and items of `more` that it lacks.
pub fn overlay<'a>(base: &mut Value, more: &'a Value, place: Place<'a>) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            for (name, value) in more {
                overlay(base.entry(name).or_insert(Value::Null), value, place.field(name));
            }
        }
        (Value::Array(base), Value::Array(more)) if place.list() != ListLayout::Atomic => {
            let known = identities(base, place.list());
            let position = |id| known.iter().position(|other| *other == id);
            let positions: Vec<_> =
                identities(more, place.list()).into_iter().map(position).collect();

            for (item, position) in more.iter().zip(positions) {
                match position {
                    Some(at) => overlay(&mut base[at], item, place),
                    None => base.push(item.clone()),
                }
            }
        }
        (base @ Value::Null, more) => base.clone_from(more),
        _ => {}
    }
}
