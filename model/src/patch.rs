//! JSON merge patches (RFC 7386), and JSON patches (RFC 6902) where those fall short.

use serde_json::{Map, Value, json};

/// The patch that turns `before` into `after`, or `None` when there is nothing to change.
///
/// A merge patch cannot store `null`, so a null field of `after` counts as an absent one.
pub fn merge_diff(before: &Value, after: &Value) -> Option<Value> {
    let (Value::Object(before), Value::Object(after)) = (before, after) else {
        return (before != after).then(|| after.clone());
    };

    let removed = before.iter().filter(|(key, old)| !old.is_null() && !after.contains_key(*key));
    let removed = removed.map(|(key, _)| (key.clone(), Value::Null));
    let changed = after.iter().filter_map(|(key, new)| {
        let change = merge_diff(before.get(key).unwrap_or(&Value::Null), new)?;
        Some((key.clone(), change))
    });
    let patch: Map<_, _> = removed.chain(changed).collect();
    (!patch.is_empty()).then_some(Value::Object(patch))
}

/// The steps of a JSON patch that does to `stored` what this merge patch would. A merge patch must
/// repeat a whole list to change one of its items, and these need not.
pub fn as_steps(stored: &Value, merge: &Value) -> Vec<Value> {
    let mut steps = Vec::new();

    add_steps(&mut steps, "", stored, merge);
    steps
}

fn add_steps(steps: &mut Vec<Value>, path: &str, stored: &Value, merge: &Value) {
    match (stored, merge) {
        (Value::Null, Value::Null) => {}
        (_, Value::Null) => steps.push(json!({"op": "remove", "path": path})),
        (Value::Object(_), Value::Object(fields)) => {
            for (name, change) in fields {
                let path = format!("{path}/{}", name.replace('~', "~0").replace('/', "~1"));
                add_steps(steps, &path, &stored[name], change);
            }
        }
        (Value::Array(old), Value::Array(new)) if let Some(edits) = list_edits(path, old, new) => {
            steps.extend(edits);
        }
        _ => {
            let mut value = Value::Null;
            json_patch::merge(&mut value, merge);
            steps.push(json!({"op": "add", "path": path, "value": value}));
        }
    }
}

/// `None` if the whole list is the shorter thing to send.
fn list_edits(path: &str, old: &[Value], new: &[Value]) -> Option<Vec<Value>> {
    /// The API server takes 10,000 steps in one patch.
    const MOST: usize = 2_000;

    let same_end =
        old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (changed_old, changed_new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);

    let written =
        changed_new.iter().enumerate().filter(|(at, item)| changed_old.get(*at) != Some(item));
    let written = written.map(|(at, item)| {
        let verb = if at < changed_old.len() { "replace" } else { "add" };
        json!({"op": verb, "path": format!("{path}/{at}"), "value": item})
    });
    let removed = (changed_new.len()..changed_old.len())
        .map(|_| json!({"op": "remove", "path": format!("{path}/{}", changed_new.len())}));

    let most = (new.len() / 2).min(MOST);
    let edits: Vec<_> = written.chain(removed).take(most + 1).collect();
    (edits.len() <= most && !old.is_empty()).then_some(edits)
}

/// Makes a JSON patch that replaces the spec carry the `unknown` fields of the old one over, wherever
/// the new one still has a place for them.
pub fn keeping_unknown(unknown: &[String], steps: Vec<Value>) -> Value {
    let spec = steps.iter().find(|step| step["path"] == "/spec").map(|step| &step["value"]);
    let has_place = |pointer: &&String| {
        let parent = pointer.rsplit_once('/').and_then(|(parent, _)| parent.strip_prefix("/spec"));
        spec.zip(parent)
            .and_then(|(spec, parent)| spec.pointer(parent))
            .is_some_and(Value::is_object)
    };

    let kept: Vec<_> = unknown
        .iter()
        .filter(has_place)
        .enumerate()
        .map(|(number, pointer)| (pointer, format!("/kept{number}")))
        .collect();
    let aside =
        kept.iter().map(|(pointer, aside)| json!({"op": "copy", "from": pointer, "path": aside}));
    let back =
        kept.iter().map(|(pointer, aside)| json!({"op": "move", "from": aside, "path": pointer}));
    aside.chain(steps).chain(back).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::arbitrary;

    #[test]
    fn a_patch_holds_only_what_changed() {
        let before = json!({"same": 1, "gone": 1, "map": {"same": 1, "list": [1, 2]}});
        let after = json!({"same": 1, "new": {}, "map": {"same": 1, "list": [1]}});
        assert_eq!(
            merge_diff(&before, &after),
            Some(json!({"gone": null, "new": {}, "map": {"list": [1]}}))
        );
        assert_eq!(merge_diff(&before, &before), None);
    }

    proptest! {
        #![proptest_config(arbitrary::seeded())]

        #[test]
        fn applying_the_patch_gives_the_new_value(
            mut value in arbitrary::json("[ab]"),
            after in arbitrary::json("[ab]"),
        ) {
            if let Some(patch) = merge_diff(&value, &after) {
                json_patch::merge(&mut value, &patch);
            }
            prop_assert_eq!(value, after);
        }
    }

    #[test]
    fn steps_do_what_the_merge_patch_does_and_leave_out_equal_items() {
        let list = |edit: fn(&mut Vec<usize>)| {
            let mut items = (0..100).collect();
            edit(&mut items);
            items
        };
        let stored = json!({"a/b": {"list": list(|_| {}), "gone": 1, "kept": 2}});

        for (items, most_steps) in [
            (list(|_| {}), 2),
            (list(|it| (it[3], it[70]) = (0, 0)), 4),
            (list(|it| it.insert(40, 7)), 3),
            (list(|it| drop(it.drain(10..13))), 5),
            (list(|it| it.push(7)), 3),
            (list(|it| it.reverse()), 3),
            (list(Vec::clear), 3),
        ] {
            let merge = json!({"a/b": {"list": items, "gone": null, "absent": null, "new": {"x": 1, "y": null}}});
            let (steps, mut merged, mut patched) =
                (as_steps(&stored, &merge), stored.clone(), stored.clone());

            json_patch::merge(&mut merged, &merge);
            json_patch::patch(
                &mut patched,
                &serde_json::from_value::<json_patch::Patch>(json!(steps)).unwrap(),
            )
            .unwrap();
            assert_eq!((patched, steps.len()), (merged, most_steps), "{items:?}");
        }
    }
}
