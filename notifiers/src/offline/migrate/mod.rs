//! Argo CD's ConfigMap as Argosy's: conditions in Rhai, templates in Tera.

mod forms;
mod template;

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{ConfigMap, yaml};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Configuration, OfflineError};
use crate::fields::Fields;
use crate::language::Dialect;
use crate::services::Kind;
use crate::settings::{Inputs, Key, SCRIPT_KEYS, Settings, Severity};
use crate::{expr, record};

#[derive(Debug, Serialize)]
pub struct Migration {
    pub config_map: Value,
    pub leftovers: Vec<Leftover>,
}

/// A key, or a part of one, that is not in the new ConfigMap.
#[derive(Debug, PartialEq, Serialize)]
pub struct Leftover {
    pub key: String,
    pub reason: String,
}

impl Configuration {
    /// Keys that Argosy's ConfigMap has already stay as they are.
    pub fn migrate(&self) -> Result<Migration, OfflineError> {
        let old = self
            .0
            .argo_cd
            .as_ref()
            .ok_or(OfflineError::NoConfigMap(Dialect::ArgoCd.config_map()))?;
        let (mut data, mut leftovers) = (BTreeMap::new(), Vec::new());

        for (key, text) in &old.data {
            let mut dropped = Vec::new();
            match convert(key, text, &mut dropped) {
                Ok(converted) => drop(data.insert(key.clone(), converted)),
                Err(reason) => dropped = vec![reason],
            }
            leftovers
                .extend(dropped.into_iter().map(|reason| Leftover { key: key.clone(), reason }));
        }

        leftovers.extend(self.remove_broken(&mut data));
        data.extend(self.0.argosy.iter().flat_map(|map| map.data.clone()));
        let mut metadata = json!({"name": Dialect::Argosy.config_map(), "labels": {"app.kubernetes.io/part-of": "argocd"}});
        if !old.metadata.namespace.is_empty() {
            metadata["namespace"] = old.metadata.namespace.as_str().into();
        }

        let config_map =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
        Ok(Migration { config_map, leftovers })
    }

    /// Compiles the result: a key that would not work must not take the place of one that does.
    fn remove_broken(&self, data: &mut BTreeMap<String, String>) -> Vec<Leftover> {
        let argosy = Some(Arc::new(ConfigMap { data: data.clone(), ..ConfigMap::default() }));
        let problems = Settings::load(&Inputs { argosy, ..self.0.clone() }).problems.into_iter();
        let errors = problems.filter(|one| {
            one.severity == Severity::Error && one.config_map == Dialect::Argosy.config_map()
        });

        errors
            .filter_map(|error| {
                data.remove(&error.key).map(|_| Leftover { key: error.key, reason: error.message })
            })
            .collect()
    }
}

fn convert(name: &str, text: &str, dropped: &mut Vec<String>) -> Result<String, String> {
    let mut key = Key::new(Dialect::ArgoCd, name, text);
    let value = key.yaml().ok_or_else(|| key.first_error().unwrap_or_default())?;
    let converted = match name.split('.').next().unwrap_or_default() {
        "trigger" => Fields(&value).items().map(condition).collect::<Result<_, _>>()?,
        "template" => sections(Fields(&value), dropped)?,
        "context" => Value::Object(Fields(&value).text_map()),
        _ => return Ok(text.to_owned()),
    };
    Ok(yaml::write(&converted))
}

/// `recordAs` keeps the hash of the old text, so that what has been sent is not sent again.
fn condition(old: Fields) -> Result<Value, String> {
    let mut new = Map::new();
    for (name, field) in old.entries() {
        match SCRIPT_KEYS.into_iter().find(|known| known.eq_ignore_ascii_case(name)) {
            Some(_) if !field.is_set() => None,
            Some(known) => {
                let rhai =
                    expr::to_rhai(&field.as_text()).map_err(|error| format!("{known}: {error}"))?;
                new.insert(known.to_owned(), rhai.into())
            }
            None => new.insert(name.to_owned(), field.0.clone()),
        };
    }

    if new.get("when").is_some_and(|when| *when != old.text("when")) {
        new.insert("recordAs".to_owned(), record::hash(&old.text("when")).into());
    }
    Ok(new.into())
}

fn sections(old: Fields, dropped: &mut Vec<String>) -> Result<Value, String> {
    let mut new = Map::new();
    for (name, section) in old.entries() {
        if name == "message" || Kind::named(&name.to_lowercase()).is_some() {
            new.insert(
                name.to_owned(),
                strings(section.0).map_err(|reason| format!("{name}: {reason}"))?,
            );
        } else {
            dropped.push(format!("its `{name}` section is dropped: there is no such service"));
        }
    }

    Ok(new.into())
}

fn strings(value: &Value) -> Result<Value, String> {
    match value {
        Value::String(text) => template::to_tera(text).map(Value::from),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(map) => {
            map.iter().map(|(key, item)| Ok((key.clone(), strings(item)?))).collect()
        }
        other => Ok(other.clone()),
    }
}
