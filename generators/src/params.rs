//! The parameters of one element.
//!
//! Under Go templates they are a tree. Under `{{param}}` templates they are flat: strings whose
//! keys hold the path, such as `path.basename`.

use std::collections::BTreeMap;

use argosy_scripts::gotemplate;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(crate) struct Params {
    pub(crate) map: Map<String, Value>,
    /// `metadata` came from a cluster. Go types its maps so that a missing key reads as `""`.
    pub(crate) cluster_metadata: bool,
    /// `values` came from a generator's field of that name, and is typed likewise.
    pub(crate) generator_values: bool,
}

/// Which of the two forms a set's parameters take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Tree,
    Flat,
}

impl From<Map<String, Value>> for Params {
    fn from(map: Map<String, Value>) -> Self {
        Self { map, ..Self::default() }
    }
}

impl Params {
    /// Parameters from the fields of a JSON object, flattened if the shape asks for it.
    pub(crate) fn shaped(shape: Shape, object: Value) -> Self {
        let Value::Object(map) = object else { return Self::default() };
        match shape {
            Shape::Tree => map.into(),
            Shape::Flat => {
                flatten(&map).into_iter().map(|(k, v)| (k, v.into())).collect::<Map<_, _>>().into()
            }
        }
    }

    pub(crate) fn set(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        self.map.insert(key.into(), value.into());
    }

    pub(crate) fn set_values(&mut self, shape: Shape, values: Map<String, Value>) {
        match shape {
            Shape::Tree if values.is_empty() => {}
            Shape::Tree => {
                self.set("values", values);
                self.generator_values = true;
            }
            Shape::Flat => {
                self.map.extend(values.into_iter().map(|(k, v)| (format!("values.{k}"), v)));
            }
        }
    }

    /// These parameters under `winner`, merged at every depth.
    pub(crate) fn overridden_by(&self, winner: &Self) -> Self {
        let mut map = self.map.clone();
        override_map(&mut map, &winner.map);
        Self {
            map,
            cluster_metadata: self.cluster_metadata || winner.cluster_metadata,
            generator_values: self.generator_values || winner.generator_values,
        }
    }

    /// The value under a key, or else at the dotted path that the key spells.
    pub(crate) fn lookup(&self, path: &str) -> Option<&Value> {
        lookup(&self.map, path)
    }
}

fn lookup<'a>(map: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    // Any dot may be part of a key, as in `metadata.labels.example.com/zone`.
    map.get(path).or_else(|| {
        path.match_indices('.')
            .find_map(|(dot, _)| lookup(map.get(&path[..dot])?.as_object()?, &path[dot + 1..]))
    })
}

fn override_map(base: &mut Map<String, Value>, winner: &Map<String, Value>) {
    for (key, value) in winner {
        if let (Some(Value::Object(base)), Value::Object(winner)) = (base.get_mut(key), value) {
            override_map(base, winner);
        } else {
            base.insert(key.clone(), value.clone());
        }
    }
}

/// Every scalar under its dotted path, printed as Go prints it.
pub(crate) fn flatten(map: &Map<String, Value>) -> BTreeMap<String, String> {
    fn walk(path: String, value: &Value, flat: &mut BTreeMap<String, String>) {
        let text = match value {
            Value::Object(map) => {
                return map
                    .iter()
                    .for_each(|(key, item)| walk(format!("{path}.{key}"), item, flat));
            }
            Value::Array(items) => {
                let indexed = items.iter().enumerate();
                return indexed.for_each(|(at, item)| walk(format!("{path}.{at}"), item, flat));
            }
            Value::String(text) => text.clone(),
            Value::Null => "<nil>".to_owned(),
            Value::Number(number) if number.is_f64() => {
                gotemplate::Value::Float(number.as_f64().unwrap_or_default()).to_string()
            }
            other => other.to_string(),
        };
        flat.insert(path, text);
    }

    let mut flat = BTreeMap::new();
    for (key, value) in map {
        walk(key.clone(), value, &mut flat);
    }
    flat
}

/// What becomes of integers. Go reads every JSON number as a float, and templates compare on that.
#[derive(Clone, Copy)]
pub(crate) enum Integers {
    AsFloats,
    /// Floats only while they print the same, so that an account id keeps its digits.
    KeepDigits,
}

impl Integers {
    pub(crate) fn convert(self, value: &mut Value) {
        const FIRST_WITH_EXPONENT: f64 = 1e6;
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.convert(item)),
            Value::Object(map) => map.values_mut().for_each(|item| self.convert(item)),
            Value::Number(number) => {
                let float = number.as_f64().unwrap_or_default();
                if matches!(self, Self::AsFloats) || float.abs() < FIRST_WITH_EXPONENT {
                    *value = float.into();
                }
            }
            _ => {}
        }
    }
}
