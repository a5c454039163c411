//! The `FieldsV1` format of `managedFields`: a tree of `f:name`, `k:{key}` and `v:value` nodes.

use argosy_model::path::{Path, Step};
use serde_json::{Map, Value};

/// A node of a field set. The node of a field that the set lacks is absent, and has no children.
#[derive(Clone, Copy)]
pub struct Fields<'a>(Option<&'a Map<String, Value>>);

/// How the items of a list are told apart.
pub enum ListKind {
    Keyed(Vec<String>),
    Set,
    Atomic,
}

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

    pub fn list_kind(self) -> ListKind {
        match self.members().next() {
            Some((Member::Key(key), _)) => ListKind::Keyed(key.keys().cloned().collect()),
            Some((Member::Value(_), _)) => ListKind::Set,
            None => ListKind::Atomic,
        }
    }

    /// The part of `value` that this set owns.
    pub fn extract(self, value: &Value) -> Value {
        match value {
            _ if self.is_leaf() => value.clone(),
            Value::Object(fields) => fields
                .iter()
                .map(|(name, field)| (name, field, self.field(name)))
                .filter(|(.., node)| node.is_present())
                .map(|(name, field, node)| (name.clone(), node.extract(field)))
                .collect(),
            Value::Array(items) => {
                let members: Vec<_> = self.members().collect();
                let owned = |item| {
                    let (member, node) = members.iter().find(|(member, _)| member.selects(item))?;
                    Some(member.identify(node.extract(item)))
                };
                items.iter().filter_map(owned).collect()
            }
            _ => value.clone(),
        }
    }

    /// The paths in `value` of what this set owns as a whole.
    pub fn leaves(self, value: &Value, path: &mut Path, found: &mut Vec<Path>) {
        let children: Vec<(Step, Self, &Value)> = match value {
            _ if self.is_leaf() => return found.push(path.clone()),
            _ if !self.is_present() => return,
            Value::Object(fields) => fields
                .iter()
                .map(|(name, field)| (Step::field(name), self.field(name), field))
                .collect(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(at, item)| (Step::Index(at), self.item(item), item))
                .collect(),
            _ => return,
        };
        for (step, node, child) in children {
            path.push(step);
            node.leaves(child, path, found);
            path.pop();
        }
    }

    fn members(self) -> impl Iterator<Item = (Member, Self)> + 'a {
        self.0.into_iter().flatten().filter_map(|(name, node)| {
            let member = match name.split_at_checked(2)? {
                ("k:", key) => Member::Key(serde_json::from_str(key).ok()?),
                ("v:", value) => Member::Value(serde_json::from_str(value).ok()?),
                _ => return None,
            };
            Some((member, Self::new(node)))
        })
    }
}

enum Member {
    Key(Map<String, Value>),
    Value(Value),
}

impl Member {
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
