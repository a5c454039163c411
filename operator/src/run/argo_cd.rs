//! Whether Argo CD's controllers run in the control namespace. Two engines would undo each other's
//! work, so Argosy only observes for as long as they do.

use std::collections::BTreeSet;

use argosy_cluster::{ApiResource, Client, ListOptions, WatchEvent, watch};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use serde_json::Value;

const CONTROLLERS: &str = "app.kubernetes.io/name in (argocd-application-controller,\
    argocd-applicationset-controller,argocd-notifications-controller)";

pub fn workload_kinds() -> [ApiResource; 2] {
    [("Deployment", "deployments"), ("StatefulSet", "statefulsets")]
        .map(|(kind, plural)| ApiResource::new("apps", "v1", kind, plural, true))
}

pub struct Controllers {
    events: BoxStream<'static, (usize, WatchEvent)>,
    /// For each kind of workload, the names of those that run. `None` until it has been listed.
    running: [Option<BTreeSet<String>>; 2],
    listing: [BTreeSet<String>; 2],
}

impl Controllers {
    pub fn watch(client: &Client, namespace: &str) -> Self {
        let watches = workload_kinds().into_iter().enumerate().map(|(kind, resource)| {
            watch(
                client.clone(),
                resource,
                namespace.to_owned(),
                ListOptions::labelled(CONTROLLERS),
            )
            .map(move |event| (kind, event))
        });

        Self {
            events: stream::select_all(watches).boxed(),
            running: [None, None],
            listing: Default::default(),
        }
    }

    /// The names of those that run, once they are known and `wanted` accepts them.
    pub async fn until(&mut self, wanted: impl Fn(&[String]) -> bool) -> Vec<String> {
        loop {
            if let [Some(deployments), Some(sets)] = &self.running {
                let names: Vec<_> = deployments.iter().chain(sets).cloned().collect();
                if wanted(&names) {
                    return names;
                }
            }

            match self.events.next().await {
                Some((kind, event)) => self.take(kind, event),
                None => std::future::pending().await,
            }
        }
    }

    fn take(&mut self, kind: usize, event: WatchEvent) {
        let (running, listing) = (&mut self.running[kind], &mut self.listing[kind]);
        match event {
            WatchEvent::Relisting => listing.clear(),
            WatchEvent::Listed(json) => note(listing, &json, true),
            WatchEvent::Synced => *running = Some(std::mem::take(listing)),
            WatchEvent::Applied(json) => note(running.get_or_insert_default(), &json, true),
            WatchEvent::Deleted(json) => note(running.get_or_insert_default(), &json, false),
            WatchEvent::Failed(error) if running.is_none() => {
                tracing::warn!(%error, "cannot tell whether Argo CD runs here");
                // Rights that were granted by hand may not cover workloads.
                *running = (error.code() == Some(403)).then(BTreeSet::new);
            }
            WatchEvent::Failed(_) | WatchEvent::Resumed => {}
        }
    }
}

fn note(running: &mut BTreeSet<String>, json: &[u8], exists: bool) {
    let workload: Value = serde_json::from_slice(json).unwrap_or_default();
    let name = workload["metadata"]["name"].as_str().unwrap_or_default().to_owned();

    // Pods that are still stopping count too.
    if exists
        && (workload["spec"]["replicas"] != 0 || workload["status"]["replicas"].as_i64() > Some(0))
    {
        running.insert(name);
    } else {
        running.remove(&name);
    }
}
