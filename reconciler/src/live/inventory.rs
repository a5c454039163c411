//! Which kinds hold each Application's objects, from one metadata list of every kind.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use argosy_cluster::{ApiResource, ListOptions, WatchEvent, watch};
use argosy_model::ObjectKey;
use futures::{StreamExt, stream};
use tokio::sync::Mutex;

use super::kind::Site;
use super::object::Header;

const LISTS_AT_ONCE: usize = 4;

/// For each instance, one of its objects of each kind in each namespace.
type Samples = HashMap<String, Vec<ObjectKey>>;

#[derive(Default)]
pub struct Inventory(Mutex<Option<(Instant, Samples)>>);

impl Inventory {
    /// Callers share a census that began at or after `since`. `places` are kinds with namespaces.
    pub async fn samples(
        &self,
        site: &Site,
        instance: &str,
        since: Instant,
        places: Vec<(ApiResource, String)>,
    ) -> Vec<ObjectKey> {
        let mut last = self.0.lock().await;
        if last.as_ref().is_none_or(|(began, _)| *began < since) {
            *last = Some((Instant::now(), take(site, places).await));
        }

        last.as_ref().and_then(|(_, samples)| samples.get(instance)).cloned().unwrap_or_default()
    }
}

async fn take(site: &Site, places: Vec<(ApiResource, String)>) -> Samples {
    let lists = stream::iter(places).map(|(resource, namespace)| list(site, resource, namespace));
    let found = lists.buffer_unordered(LISTS_AT_ONCE).concat().await;

    let mut samples = Samples::new();
    for (instance, key) in found {
        samples.entry(instance).or_default().push(key);
    }
    samples
}

/// A kind that cannot be listed is passed over: what is not found is left where it is.
async fn list(site: &Site, resource: ApiResource, namespace: String) -> Vec<(String, ObjectKey)> {
    let options = ListOptions { metadata_only: true, ..ListOptions::default() };
    let mut events = watch(site.client.clone(), resource.clone(), namespace, options);

    let mut found = BTreeMap::new();
    while let Some(event @ (WatchEvent::Relisting | WatchEvent::Listed(_))) = events.next().await {
        if let WatchEvent::Listed(json) = &event
            && let Ok(Header { metadata }) = serde_json::from_slice(json)
            && let Some(owner) = metadata.owner(&resource, &site.tracking)
            && !metadata.is_dependent()
        {
            let name = metadata.object_name();
            let key = ObjectKey::new(&resource.group, &resource.kind, &name.namespace, &name.name);
            found.insert((owner.to_owned(), name.namespace), key);
        }
    }
    found.into_iter().map(|((owner, _), key)| (owner, key)).collect()
}
