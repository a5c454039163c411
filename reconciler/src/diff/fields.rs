//! The `FieldsV1` format of `managedFields`: a tree of `f:name`, `k:{key}` and `v:value` nodes.

use argosy_model::path::{Path, Segment};
use serde_json::{Map, Value};

/// A node of a field set. The node of a field that the set lacks is absent, and has no children.
#[derive(Clone, Copy)]
pub struct Fields<'a>(Option<&'a Map<String, Value>>);

impl<'a> Fields<'a> {
    pub fn new(node: &'a Value) -> Self {
        Self(node.as_object())
    }

    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    /// Owned as a whole: a scalar, an atomic value, or an empty one.
    pub fn is_leaf(self) -> bool {
        self.0.is_some_and(Map::is_empty)
    }

    pub fn field(self, name: &str) -> Self {
        Self(self.0.and_then(|node| node.get(&format!("f:{name}"))?.as_object()))
    }

    /// The node of a list item.
    pub fn item(self, item: &Value) -> Self {
        let found = self.members().find(|(member, _)| member.selects(item));
        found.map_or(Self(None), |(_, node)| node)
    }

    pub fn has_children(self) -> bool {
        self.0.is_some_and(|node| node.keys().any(|name| name != "."))
    }

    /// The part of `value` that this set owns. `foreign` tells which maps were empty when they
    /// became ours, and have been filled by others.
    pub fn extract(self, value: &Value, foreign: Self) -> Value {
        match value {
            _ if self.is_leaf() && !foreign.has_children() => value.clone(),
            Value::Object(fields) => fields
                .iter()
                .filter(|(name, _)| self.field(name).is_present())
                .map(|(name, field)| {
                    (name.clone(), self.field(name).extract(field, foreign.field(name)))
                })
                .collect(),
            Value::Array(items) => {
                let members: Vec<_> = self.members().collect();
                let owned = |item| {
                    let (member, node) = members.iter().find(|(member, _)| member.selects(item))?;
                    Some(member.identify(node.extract(item, foreign.item(item))))
                };
                items.iter().filter_map(owned).collect()
            }
            _ => value.clone(),
        }
    }

    /// Whether this set has each field of `value` that `live` has too.
    pub fn covers(self, value: &Value, live: &Value) -> bool {
        match value {
            _ if live.is_null() || self.is_leaf() => true,
            Value::Object(fields) => {
                fields.iter().all(|(name, field)| self.field(name).covers(field, &live[name]))
            }
            Value::Array(items) if self.has_children() => items
                .iter()
                .all(|item| self.item(item).is_present() && self.item(item).covers(item, item)),
            _ => self.is_present(),
        }
    }

    /// The paths in `value` of what this set owns as a whole.
    pub fn leaves(self, value: &Value, path: &mut Path, found: &mut Vec<Path>) {
        let children: Vec<(Segment, Self, &Value)> = match value {
            _ if self.is_leaf() => return found.push(path.clone()),
            _ if !self.is_present() => return,
            Value::Object(fields) => fields
                .iter()
                .map(|(name, field)| (Segment::field(name), self.field(name), field))
                .collect(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(at, item)| (Segment::Index(at), self.item(item), item))
                .collect(),
            _ => return,
        };

        for (step, node, child) in children {
            path.push(step);
            node.leaves(child, path, found);
            path.pop();
        }
    }

    fn members(self) -> impl Iterator<Item = (PathElement, Self)> + 'a {
        self.0.into_iter().flatten().filter_map(|(name, node)| {
            let member = match name.split_at_checked(2)? {
                ("k:", key) => PathElement::Key(serde_json::from_str(key).ok()?),
                ("v:", value) => PathElement::Value(serde_json::from_str(value).ok()?),
                _ => return None,
            };
            Some((member, Self::new(node)))
        })
    }
}

enum PathElement {
    Key(Map<String, Value>),
    Value(Value),
}

impl PathElement {
    fn selects(&self, item: &Value) -> bool {
        match self {
            Self::Key(key) => key.iter().all(|(name, value)| key_field(item, name) == value),
            Self::Value(value) => value == item,
        }
    }

    /// A manager may own a field of an item without owning the item's key.
    fn identify(&self, mut item: Value) -> Value {
        if let (Self::Key(key), Some(fields)) = (self, item.as_object_mut()) {
            let implied = |name: &str, value: &Value| key_field(&Value::Null, name) == value;
            fields.extend(key.clone().into_iter().filter(|(name, value)| !implied(name, value)));
        }
        item
    }
}

/// A field of an item's key. A port without a protocol is the TCP one.
pub fn key_field<'a>(item: &'a Value, name: &str) -> &'a Value {
    static TCP: std::sync::LazyLock<Value> = std::sync::LazyLock::new(|| "TCP".into());
    if name == "protocol" && item[name].is_null() { &TCP } else { &item[name] }
}

/// Adds the set `other` to `set`.
pub fn unite(set: &mut Value, other: &Value) {
    let Some(other) = other.as_object() else { return };
    let Some(node) = set.as_object_mut() else {
        *set = other.clone().into();
        return;
    };

    // A leaf is a member itself, which a node with children has to spell out.
    if node.is_empty() != other.is_empty() {
        node.insert(".".into(), Map::new().into());
    }

    for (name, child) in other {
        unite(node.entry(name).or_insert(Value::Null), child);
    }
}
