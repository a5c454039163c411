//! The values of a template, with the Go types that they stand for.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::budget;
use super::time::Time;
use super::version::Version;

type HostFunction = dyn Fn(&[Value]) -> Result<Value, String> + Send + Sync;

#[derive(Clone, Default)]
pub enum Value {
    /// What a missing key gives. Unlike `Nil`, it can be walked through.
    #[default]
    Missing,
    Nil,
    Bool(bool),
    Int(i64),
    Int64(i64),
    Float(f64),
    Text(Arc<str>),
    List(List),
    Map(Map),
    Time(Time),
    /// In nanoseconds.
    Duration(i64),
    Version(Arc<Version>),
    /// For `call`.
    Function(Arc<HostFunction>),
}

/// The Go type of a collection's elements.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Element {
    #[default]
    Any,
    Text,
    Int,
}

#[derive(Clone, Default)]
pub struct List {
    /// `None` is Go's nil slice, which is `null` in JSON.
    items: Option<Arc<[Value]>>,
    pub(super) element: Element,
}

/// Clones share their entries, as Go's maps do.
#[derive(Clone, Default)]
pub struct Map {
    entries: Arc<Entries>,
    pub(super) element: Element,
}

#[derive(Default)]
struct Entries(Mutex<BTreeMap<Arc<str>, Value>>);

impl Drop for Entries {
    /// `set` can chain maps to any depth.
    fn drop(&mut self) {
        budget::with_stack(|| self.0.get_mut().clear());
    }
}

impl Value {
    pub fn function(
        function: impl Fn(&[Value]) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        Self::Function(Arc::new(function))
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::List(List::of(Element::Any, items.into_iter().map(Into::into)))
    }

    /// Go's `[]string`.
    pub fn strings(items: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::List(List::of(Element::Text, items.into_iter().map(|item| item.as_ref().into())))
    }

    pub fn map(entries: impl IntoIterator<Item = (impl Into<Arc<str>>, Value)>) -> Self {
        let map = Map::default();
        for (key, value) in entries {
            map.insert(key, value);
        }
        Self::Map(map)
    }

    /// Go's `map[string]string`.
    pub fn string_map(entries: impl IntoIterator<Item = (String, String)>) -> Self {
        Self::map(entries.into_iter().map(|(key, text)| (key, text.into()))).with_string_map_at(&[])
    }

    /// Makes the map at `path` a Go `map[string]string`, in which `index` finds `""` for a missing
    /// key. A cluster's labels and a generator's `values` are such maps in Argo CD.
    pub fn with_string_map_at(self, path: &[&str]) -> Self {
        let Self::Map(map) = self else { return self };
        let Some((key, rest)) = path.split_first() else {
            return Self::Map(Map { element: Element::Text, ..map });
        };

        if let Some(inner) = map.get(key) {
            map.insert(*key, inner.with_string_map_at(rest));
        }
        Self::Map(map)
    }

    /// Sets a key of this map, and does nothing to any other value.
    pub fn insert(&self, key: &str, value: Value) {
        if let Self::Map(map) = self {
            map.insert(key, value);
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Int(number) | Self::Int64(number) | Self::Duration(number) => Some(*number),
            _ => None,
        }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    pub(super) fn count(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }

    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Nil => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) | Self::Int64(number) | Self::Duration(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Text(text) => !text.is_empty(),
            Self::List(list) => !list.items().is_empty(),
            Self::Map(map) => map.len() > 0,
            Self::Time(_) | Self::Version(_) | Self::Function(_) => true,
        }
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "<nil>",
            Self::List(List { element: Element::Any, .. }) => "[]interface {}",
            Self::List(List { element: Element::Text, .. }) => "[]string",
            Self::List(List { element: Element::Int, .. }) => "[]int",
            Self::Map(Map { element: Element::Text, .. }) => "map[string]string",
            Self::Map(_) => "map[string]interface {}",
            Self::Time(_) => "time.Time",
            Self::Duration(_) => "time.Duration",
            Self::Version(_) => "*semver.Version",
            _ => self.kind_name(),
        }
    }

    pub(super) fn kind_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) | Self::Duration(_) => "int64",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
            Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Time(_) => "struct",
            Self::Version(_) => "ptr",
            Self::Function(_) => "func",
        }
    }

    /// Collections hold nil where they were given nothing.
    fn stored(self) -> Self {
        if self.is_nil() { Self::Nil } else { self }
    }
}

impl List {
    pub(super) fn of(element: Element, items: impl IntoIterator<Item = Value>) -> Self {
        Self { items: Some(items.into_iter().map(Value::stored).collect()), element }
    }

    pub(super) fn nil(element: Element) -> Self {
        Self { items: None, element }
    }

    pub(super) fn is_nil(&self) -> bool {
        self.items.is_none()
    }

    pub fn items(&self) -> &[Value] {
        self.items.as_deref().unwrap_or_default()
    }
}

impl Map {
    pub fn get(&self, key: &str) -> Option<Value> {
        self.entries.0.lock().get(key).cloned()
    }

    pub fn insert(&self, key: impl Into<Arc<str>>, value: Value) {
        self.entries.0.lock().insert(key.into(), value.stored());
    }

    /// A snapshot, in the order of the keys.
    pub fn entries(&self) -> Vec<(Arc<str>, Value)> {
        self.entries.0.lock().iter().map(|(key, value)| (Arc::clone(key), value.clone())).collect()
    }

    pub(super) fn remove(&self, key: &str) -> Option<Value> {
        self.entries.0.lock().remove(key)
    }

    pub(super) fn len(&self) -> usize {
        self.entries.0.lock().len()
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.entries, &other.entries)
    }

    pub(super) fn zero_element(&self) -> Value {
        if self.element == Element::Text { "".into() } else { Value::Nil }
    }
}

/// Go's `reflect.DeepEqual`: the types must match too.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self.type_name() != other.type_name() => false,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Float(left), Self::Float(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => left == right,
            (Self::List(left), Self::List(right)) => left.items == right.items,
            (Self::Map(left), Self::Map(right)) => left.entries() == right.entries(),
            (Self::Time(left), Self::Time(right)) => left == right,
            (Self::Version(left), Self::Version(right)) => left == right,
            (Self::Function(_), _) => false,
            _ => self.as_integer() == other.as_integer(),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}({self})", self.type_name())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<chrono::DateTime<chrono::Utc>> for Value {
    fn from(time: chrono::DateTime<chrono::Utc>) -> Self {
        Self::Time(time.into())
    }
}
