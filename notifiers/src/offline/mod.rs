//! Checking, trying and converting settings, with no cluster and nothing sent.

mod check;
mod migrate;
mod rehearse;
mod spelling;
#[cfg(test)]
mod tests;
mod trial;

use std::sync::Arc;

use argosy_model::{Config, ConfigMap, ParseError, Secret};
pub use check::position_in_file;
pub use migrate::{Leftover, Migration};
pub use rehearse::{Message, Outcome, Rehearsal};
use serde_json::Value;
pub use trial::Trial;
pub(crate) use trial::trial;

use crate::fields::Fields;
use crate::language::Dialect;
use crate::settings::{Inputs, SECRET};

#[derive(Debug, thiserror::Error)]
pub enum OfflineError {
    #[error("there is no ConfigMap named {0}; the name decides the languages that it is read in")]
    NoConfigMap(&'static str),
    #[error("{0}: `data` must map keys to strings; begin a value of several lines with `|`")]
    NotText(String),
    #[error("expected one Application or ApplicationSet, and found {0}")]
    NotOneSubject(usize),
    #[error(transparent)]
    Subject(#[from] ParseError),
    #[error("trigger `{0}` is not defined")]
    UnknownTrigger(String),
}

/// The notification settings among some Kubernetes objects.
pub struct Configuration(Inputs);

impl Configuration {
    /// The settings that are in force in a cluster.
    pub fn of(config: &Config) -> Self {
        Self(Inputs::of(config))
    }

    /// ConfigMaps of one name add up, as a patch adds to its base.
    pub fn new(documents: &[Value]) -> Result<Self, OfflineError> {
        let mut inputs = Inputs::default();
        for object in objects(documents) {
            let name = Fields(&object["metadata"]).text("name");
            match (object["kind"].as_str().unwrap_or_default(), name.as_str()) {
                ("ConfigMap", name) if name == Dialect::Argosy.config_map() => {
                    add(&mut inputs.argosy, object)?;
                }
                ("ConfigMap", name) if name == Dialect::ArgoCd.config_map() => {
                    add(&mut inputs.argo_cd, object)?;
                }
                ("ConfigMap", "argocd-cm") => {
                    inputs.url = object["data"]["url"].as_str().map(str::to_owned);
                }
                ("Secret", SECRET) => inputs.secret = Some(Arc::new(Secret::from_value(object))),
                _ => {}
            }
        }

        if inputs.argosy.is_none() && inputs.argo_cd.is_none() {
            return Err(OfflineError::NoConfigMap(
                "argosy-notifications-cm or argocd-notifications-cm",
            ));
        }
        Ok(Self(inputs))
    }
}

/// With the items of each List in its place.
fn objects(documents: &[Value]) -> impl Iterator<Item = &Value> {
    documents.iter().flat_map(|document| {
        document["items"].as_array().map_or(std::slice::from_ref(document), Vec::as_slice)
    })
}

fn add(slot: &mut Option<Arc<ConfigMap>>, object: &Value) -> Result<(), OfflineError> {
    let data = Fields(&object["data"]);
    if let Some((key, _)) = data.entries().find(|(_, value)| value.is_set() && !value.0.is_string())
    {
        return Err(OfflineError::NotText(key.to_owned()));
    }
    if data.is_set() && !data.0.is_object() {
        return Err(OfflineError::NotText(Fields(&object["metadata"]).text("name")));
    }

    let ConfigMap { metadata, data } = ConfigMap::from_value(object);
    let merged =
        slot.get_or_insert_with(|| Arc::new(ConfigMap { metadata, ..ConfigMap::default() }));
    Arc::make_mut(merged).data.extend(data);
    Ok(())
}
