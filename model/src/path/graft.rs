//! Giving a wanted object the live values in its ignored places.
//!
//! Items of a list move, so a place inside one is followed by the item's identity and not by its
//! position. An item that the live object lacks is new, and stays as it is wanted.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::{Path, Segment};

/// Whether [`graft`] adds what the target lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Graft {
    Always,
    OverExisting,
}

/// Makes `target` equal to `source` in the places that either's paths name.
pub fn graft(
    target: &mut Value,
    in_target: &[Path],
    source: &Value,
    in_source: &[Path],
    mode: Graft,
) {
    graft_value(target, &Marks::of(in_target), source, &Marks::of(in_source), mode);
}

/// The ignored paths within one value.
struct Marks<'a>(Vec<&'a [Segment]>);

impl<'a> Marks<'a> {
    fn of(paths: &'a [Path]) -> Self {
        Self(paths.iter().map(Vec::as_slice).collect())
    }

    fn is_whole(&self) -> bool {
        self.0.iter().any(|path| path.is_empty())
    }

    fn below(&self, step: &Segment) -> Self {
        let paths = self.0.iter().filter_map(|path| path.split_first());
        Self(paths.filter(|(first, _)| *first == step).map(|(_, rest)| rest).collect())
    }

    fn first_steps(&self) -> impl Iterator<Item = &'a Segment> {
        self.0.iter().filter_map(|path| path.first())
    }
}

fn graft_value(target: &mut Value, ours: &Marks, source: &Value, theirs: &Marks, mode: Graft) {
    match target {
        _ if ours.0.is_empty() && theirs.0.is_empty() => {}
        _ if ours.is_whole() || theirs.is_whole() => target.clone_from(source),
        Value::Object(fields) => graft_map(fields, ours, source, theirs, mode),
        Value::Array(items) => {
            graft_list(items, ours, source.as_array().map_or(&[], Vec::as_slice), theirs, mode);
        }
        _ => {}
    }
}

fn graft_map(
    target: &mut Map<String, Value>,
    ours: &Marks,
    source: &Value,
    theirs: &Marks,
    mode: Graft,
) {
    for step in ours.first_steps().chain(theirs.first_steps()).collect::<BTreeSet<_>>() {
        let Segment::Field(name) = step else { continue };
        let (ours, theirs) = (ours.below(step), theirs.below(step));

        match (target.get_mut(name), source.get(name)) {
            (Some(_), None) if ours.is_whole() => drop(target.remove(name)),
            (Some(field), from) => {
                graft_value(field, &ours, from.unwrap_or(&Value::Null), &theirs, mode);
            }
            (None, Some(from)) if mode == Graft::Always => {
                let empty =
                    if from.is_array() { Value::Array(Vec::new()) } else { Map::new().into() };
                let mut field = empty.clone();
                graft_value(&mut field, &ours, from, &theirs, mode);
                if theirs.is_whole() || field != empty {
                    target.insert(name.clone(), field);
                }
            }
            (None, _) => {}
        }
    }
}

fn graft_list(
    target: &mut Vec<Value>,
    ours: &Marks,
    source: &[Value],
    theirs: &Marks,
    mode: Graft,
) {
    let pairs = pair_up(&Item::all(target, ours), &Item::all(source, theirs));
    for &(at, from) in &pairs {
        let (ours, theirs) = (ours.below(&Segment::Index(at)), theirs.below(&Segment::Index(from)));
        graft_value(&mut target[at], &ours, &source[from], &theirs, mode);
    }

    for (from, item) in source.iter().enumerate().filter(|_| mode == Graft::Always) {
        let is_paired = pairs.iter().any(|(_, paired)| *paired == from);
        if !is_paired && theirs.below(&Segment::Index(from)).is_whole() {
            target.insert(from.min(target.len()), item.clone());
        }
    }
}

/// What a list item can be known by.
struct Item<'a> {
    name: Option<&'a Value>,
    /// The scalars that are not ignored, each with the name of its field.
    facts: Vec<(&'a str, &'a Value)>,
}

impl<'a> Item<'a> {
    fn all(list: &'a [Value], marks: &Marks) -> Vec<Self> {
        let describe = |(at, value): (usize, &'a Value)| {
            let mut item = Self { name: value.get("name"), facts: Vec::new() };
            item.collect("", value, &marks.below(&Segment::Index(at)));
            item
        };
        list.iter().enumerate().map(describe).collect()
    }

    fn collect(&mut self, field: &'a str, value: &'a Value, marks: &Marks) {
        match value {
            _ if marks.is_whole() => {}
            Value::Object(fields) => {
                for (name, value) in fields {
                    self.collect(name, value, &marks.below(&Segment::field(name)));
                }
            }
            Value::Array(items) => {
                for (at, item) in items.iter().enumerate() {
                    self.collect(field, item, &marks.below(&Segment::Index(at)));
                }
            }
            _ => self.facts.push((field, value)),
        }
    }

    /// In per cent, how sure it is that `live` is this item. Without a name that is how many of its
    /// facts `live` has too, as the server may have added more. Less than half is another item.
    fn likeness(&self, live: &Self) -> Option<usize> {
        if let Some((ours, theirs)) = self.name.zip(live.name) {
            return (ours == theirs).then_some(100);
        }
        if self.facts.is_empty() {
            return Some(usize::from(live.facts.is_empty()));
        }

        let shared = self.facts.iter().filter(|fact| live.facts.contains(fact)).count();
        Some(100 * shared / self.facts.len()).filter(|share| *share >= 50)
    }
}

/// The positions of the items that are the same. The likest go first, and equals go in order.
fn pair_up(target: &[Item], source: &[Item]) -> Vec<(usize, usize)> {
    let mut candidates = Vec::new();
    for (at, ours) in target.iter().enumerate() {
        let alike =
            source.iter().enumerate().filter_map(|(from, it)| Some((ours.likeness(it)?, from)));
        candidates.extend(alike.map(|(likeness, from)| (std::cmp::Reverse(likeness), at, from)));
    }
    candidates.sort_unstable();

    let (mut ours, mut theirs) = (vec![true; target.len()], vec![true; source.len()]);
    let mut pairs = Vec::new();
    for (_, at, from) in candidates {
        if ours[at] && theirs[from] {
            (ours[at], theirs[from]) = (false, false);
            pairs.push((at, from));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::path::of_pointer;
    use crate::yaml::read_value;

    /// `git` with the live `w` of each item, both written in YAML.
    fn grafted(git: &str, live: &str, mode: Graft) -> Value {
        let [mut git, live] = [git, live].map(|text| read_value(text).unwrap());
        let weights = |list: &Value| -> Vec<Path> {
            (0..9).filter_map(|at| of_pointer(&format!("/{at}/w"), list)).collect()
        };

        let ours = weights(&git);
        graft(&mut git, &ours, &live, &weights(&live), mode);
        git
    }

    #[test]
    fn an_ignored_field_follows_its_item_and_a_new_item_stays_as_git_has_it() {
        for (git, live, expected) in [
            ("[{name: b, w: 1}, {name: a, w: 1}]", "[{name: a, w: 7}]", json!([1, 7])),
            ("[{path: b, w: 1}, {path: a, w: 1}]", "[{path: a, w: 7, default: x}]", json!([1, 7])),
            ("[{path: b, w: 1}]", "[{path: a, w: 7}]", json!([1])),
            ("[{path: a, time: 2, w: 1}]", "[{path: a, time: 1, w: 7}]", json!([7])),
            (
                "[{path: b, on: x, w: 1}, {path: a, on: x, w: 1}]",
                "[{path: a, on: x, w: 7}]",
                json!([1, 7]),
            ),
            ("[{w: 1}, {w: 1}, {w: 1}]", "[{w: 7}, {w: 8}]", json!([7, 8, 1])),
            ("[{name: a, w: 1}]", "[{name: a}]", json!([null])),
            ("[{name: a}]", "[{name: a, w: 7}, {name: b, w: 8}]", json!([7])),
        ] {
            let grafted = grafted(git, live, Graft::Always);
            let weights: Value =
                grafted.as_array().unwrap().iter().map(|it| it["w"].clone()).collect();
            assert_eq!(weights, expected, "{git} over {live}");
        }
    }

    #[test]
    fn nothing_is_added_unless_asked() {
        let grafted = grafted("[{name: a}]", "[{name: a, w: 7}]", Graft::OverExisting);
        assert_eq!(grafted, json!([{"name": "a"}]));
    }
}
