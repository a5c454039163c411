//! Self-service: a namespace with Applications may hold notification settings of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_cluster::{ApiResource, Hub, ListOptions, WatchEvent, watch};
use argosy_model::{ConfigMap, Secret};
use futures::StreamExt;
use serde_json::Value;
use tokio::sync::watch::Sender;

use crate::language::Dialect;
use crate::settings::{Inputs, SECRET, Settings};

/// By namespace.
pub(super) type Tenants = BTreeMap<String, Arc<Settings>>;

pub(super) async fn follow(hub: &Hub, tenants: &Sender<Tenants>) {
    let (maps, secrets) = (Sender::new(Objects::new()), Sender::new(Objects::new()));
    let (mut map_changes, mut secret_changes) = (maps.subscribe(), secrets.subscribe());

    let compile = async {
        // Settings without their Secret would send messages with blanks in them.
        drop(tokio::join!(map_changes.changed(), secret_changes.changed()));

        loop {
            let url = hub.config().setting("url").map(str::to_owned);
            let (maps, secrets) = (maps.borrow().clone(), secrets.borrow().clone());
            let loading = tokio::task::spawn_blocking(move || load(maps, &secrets, url.as_deref()));
            if let Ok(loaded) = loading.await {
                tenants.send_replace(loaded);
            }

            tokio::select! {
                _ = map_changes.changed() => {}
                _ = secret_changes.changed() => {}
            }
        }
    };

    tokio::join!(
        collect(hub, ApiResource::config_maps(), Dialect::ArgoCd.config_map(), &maps),
        collect(hub, ApiResource::secrets(), SECRET, &secrets),
        compile,
    );
}

/// The objects of one name, by namespace.
type Objects = BTreeMap<String, Value>;

fn load(maps: Objects, secrets: &Objects, url: Option<&str>) -> Tenants {
    let settings = |(namespace, map): (String, Value)| {
        let secret = secrets.get(&namespace).map(Secret::from_value).unwrap_or_default();
        let (argo_cd, secret) =
            (Some(Arc::new(ConfigMap::from_value(&map))), Some(Arc::new(secret)));
        let settings = Settings::of_tenant(&Inputs {
            argosy: None,
            argo_cd,
            secret,
            url: url.map(str::to_owned),
        });

        for problem in &settings.problems {
            tracing::warn!(namespace, %problem, "self-service notification settings");
        }
        (namespace, Arc::new(settings))
    };
    maps.into_iter().map(settings).collect()
}

async fn collect(hub: &Hub, resource: ApiResource, name: &str, objects: &Sender<Objects>) {
    let options =
        ListOptions { field_selector: format!("metadata.name={name}"), ..ListOptions::default() };
    let mut events = watch(hub.client().clone(), resource, String::new(), options);
    let read = |json: &[u8]| {
        let object: Value = serde_json::from_slice(json).ok()?;
        let namespace = object["metadata"]["namespace"].as_str()?.to_owned();
        (namespace != hub.namespace()).then_some((namespace, object))
    };

    let mut listing = Objects::new();
    while let Some(event) = events.next().await {
        match event {
            WatchEvent::Relisting => listing.clear(),
            WatchEvent::Listed(json) => listing.extend(read(&json)),
            WatchEvent::Synced => objects.send_modify(|all| *all = std::mem::take(&mut listing)),
            WatchEvent::Applied(json) => objects.send_modify(|all| all.extend(read(&json))),
            WatchEvent::Deleted(json) => objects.send_modify(|all| {
                drop(read(&json).and_then(|(namespace, _)| all.remove(&namespace)));
            }),
            WatchEvent::Failed(error) => {
                tracing::warn!(%error, "could not watch self-service notification settings");
            }
            WatchEvent::Resumed => {}
        }
    }
}
