//! Changes the control namespace's Secrets and ConfigMaps without losing a concurrent change.

use std::collections::BTreeMap;
use std::time::Duration;

use argosy_cluster::{ApiResource, DeleteOptions, Hub, Patch, WriteOptions};
use argosy_model::patch::merge_diff;
use argosy_model::{Config, ExposeSecret, ObjectMeta, Secret};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::error::{Code, Outcome};
use crate::json::Fields;

pub(crate) const ATTEMPTS: usize = 10;
const WATCH_LAG: Duration = Duration::from_secs(5);

pub(crate) type Entries = BTreeMap<String, String>;

#[derive(Clone, Copy)]
pub(crate) enum Stored<'a> {
    Secret(&'a str),
    ConfigMap(&'a str),
}

pub(crate) const SERVER_SECRET: Stored = Stored::Secret("argocd-secret");

/// Has no `Debug`, since it may hold credentials.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Document {
    pub labels: Entries,
    pub annotations: Entries,
    pub data: Entries,
}

impl Document {
    pub fn of(secret: &Secret) -> Self {
        let data =
            secret.data.iter().map(|(key, value)| (key.clone(), value.expose_secret().into()));
        let ObjectMeta { labels, annotations, .. } = secret.metadata.clone();
        Self { labels, annotations, data: data.collect() }
    }

    pub fn get(&self, key: &str) -> &str {
        self.data.get(key).map_or("", String::as_str)
    }

    /// An empty value removes the key.
    pub fn set(&mut self, key: &str, value: impl Into<String>) {
        match value.into() {
            value if value.is_empty() => self.data.remove(key),
            value => self.data.insert(key.to_owned(), value),
        };
    }

    pub fn to_secret(&self, name: &str) -> Secret {
        Secret::from_value(&Stored::Secret(name).object(self))
    }
}

impl Stored<'_> {
    /// Creates the object if need be, and returns once this replica's settings show the change.
    /// `change` runs again if somebody else wrote first.
    pub async fn edit(
        self,
        hub: &Hub,
        change: &(dyn Fn(&mut Document) -> Outcome<()> + Sync),
    ) -> Outcome<()> {
        for _ in 0..ATTEMPTS {
            match self.try_edit(hub, change).await? {
                Some(version) => {
                    self.until(hub, &|seen| seen.is_some_and(|seen| seen >= version)).await;
                    return Ok(());
                }
                None => tokio::task::yield_now().await,
            }
        }

        Err(Code::Aborted.because(format!("{} keeps changing; try again", self.name())))
    }

    /// Stores `after`, unless the object is no longer the `before` that was checked.
    pub async fn replace(self, hub: &Hub, before: &Document, after: &Document) -> Outcome<()> {
        let swap = |current: &mut Document| {
            if current.data != before.data {
                return Err(
                    Code::Aborted.because(format!("{} changed meanwhile; try again", self.name()))
                );
            }
            current.clone_from(after);
            Ok(())
        };
        self.edit(hub, &swap).await
    }

    /// The resulting resourceVersion, or none after a conflict.
    async fn try_edit(
        self,
        hub: &Hub,
        change: &(dyn Fn(&mut Document) -> Outcome<()> + Sync),
    ) -> Outcome<Option<u64>> {
        let (client, resource, options) = (hub.client(), self.resource(), WriteOptions::default());
        let live = client.get(&resource, hub.namespace(), self.name()).await?;
        let before = live.as_ref().map(|live| self.document(live)).unwrap_or_default();
        let mut after = before.clone();
        change(&mut after)?;

        let written = match (live, merge_diff(&self.object(&before), &self.object(&after))) {
            (None, None) => return Err(Code::Internal.because("refusing to store nothing")),
            (Some(live), None) => return Ok(Some(version_of(&live))),
            (Some(live), Some(mut patch)) => {
                patch["metadata"]["resourceVersion"] = live.at("metadata.resourceVersion").clone();
                let patch = Patch::Merge(&patch);
                client.patch(&resource, hub.namespace(), self.name(), patch, &options).await
            }
            (None, Some(_)) => {
                client.create(&resource, hub.namespace(), &self.object(&after), &options).await
            }
        };

        match written {
            Ok(written) => Ok(Some(version_of(&written.object))),
            Err(error) if error.code() == Some(409) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub async fn delete(self, hub: &Hub, uid: &str) -> Outcome<()> {
        let options = DeleteOptions { uid: Some(uid.to_owned()), ..DeleteOptions::default() };
        hub.client().delete(&self.resource(), hub.namespace(), self.name(), &options).await?;
        self.until(hub, &|seen| seen.is_none()).await;
        Ok(())
    }

    /// The write has happened either way, so a slow watch is no error.
    async fn until(self, hub: &Hub, shown: &(dyn Fn(Option<u64>) -> bool + Sync)) {
        let mut changes = hub.config_changes();
        let seen = changes.wait_for(|config| shown(self.version_in(config)));
        drop(tokio::time::timeout(WATCH_LAG, seen).await);
    }

    fn version_in(self, config: &Config) -> Option<u64> {
        let metadata = match self {
            Self::Secret(name) => &config.secret(name)?.metadata,
            Self::ConfigMap(name) => &config.config_map(name)?.metadata,
        };
        Some(metadata.resource_version.parse().unwrap_or_default())
    }

    fn name(&self) -> &str {
        let (Self::Secret(name) | Self::ConfigMap(name)) = self;
        name
    }

    fn resource(self) -> ApiResource {
        match self {
            Self::Secret(_) => ApiResource::secrets(),
            Self::ConfigMap(_) => ApiResource::config_maps(),
        }
    }

    /// Leaves out values that are not text. A patch then leaves them alone.
    fn document(self, object: &Value) -> Document {
        let text = |value: String| match self {
            Self::Secret(_) => String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok(),
            Self::ConfigMap(_) => Some(value),
        };
        let data = object.text_map("data").into_iter();

        Document {
            labels: object.text_map("metadata.labels"),
            annotations: object.text_map("metadata.annotations"),
            data: data.filter_map(|(key, value)| Some((key, text(value)?))).collect(),
        }
    }

    fn object(self, document: &Document) -> Value {
        let encode = |value: &String| match self {
            Self::Secret(_) => BASE64_STANDARD.encode(value),
            Self::ConfigMap(_) => value.clone(),
        };
        let data: Value = document.data.iter().map(|(key, value)| (key, encode(value))).collect();
        let Document { labels, annotations, .. } = document;

        json!({
            "apiVersion": "v1",
            "kind": self.resource().kind,
            "metadata": {"name": self.name(), "labels": labels, "annotations": annotations},
            "data": data,
        })
    }
}

fn version_of(object: &Value) -> u64 {
    object.text("metadata.resourceVersion").parse().unwrap_or_default()
}

/// A key of `argocd-secret`, unless it is empty.
pub(crate) fn server_secret<'a>(config: &'a Config, key: &str) -> Option<&'a str> {
    config.secret("argocd-secret")?.get(key).filter(|value| !value.is_empty())
}
