//! The images of the workloads and Pods that operators make for custom resources.
//!
//! They are listed when asked for, since a watch of every Pod would cost more than all else.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::{ApiResource, Client, ListOptions};

use crate::compare::images;
use crate::object::{Object, items};

const KEPT_FOR: Duration = Duration::from_mins(1);
const WORKLOADS: [(&str, &str, &str); 4] = [
    ("", "Pod", "pods"),
    ("apps", "DaemonSet", "daemonsets"),
    ("apps", "Deployment", "deployments"),
    ("apps", "StatefulSet", "statefulsets"),
];

/// By the UID of their owner.
type Images = Arc<HashMap<String, Vec<String>>>;

/// By namespace.
#[derive(Default)]
pub struct Operands(parking_lot::Mutex<HashMap<String, (Instant, Images)>>);

impl Operands {
    pub async fn images_in(&self, client: &Client, namespace: &str, is_refresh: bool) -> Images {
        self.0.lock().retain(|_, (listed, _)| listed.elapsed() < KEPT_FOR);
        if let Some((_, known)) = self.0.lock().get(namespace).filter(|_| !is_refresh) {
            return known.clone();
        }

        let mut found = HashMap::<_, Vec<_>>::new();
        for (group, kind, plural) in WORKLOADS {
            let resource = ApiResource::new(group, "v1", kind, plural, true);
            for object in
                client.list(&resource, namespace, &ListOptions::default()).await.unwrap_or_default()
            {
                let owners = items(&object["metadata"]["ownerReferences"]).iter();
                for owner in owners.filter(|owner| owner.group().contains('.')) {
                    found.entry(owner.text("uid").to_owned()).or_default().extend(images(&object));
                }
            }
        }

        let found = Arc::new(found);
        self.0.lock().insert(namespace.to_owned(), (Instant::now(), found.clone()));
        found
    }
}
