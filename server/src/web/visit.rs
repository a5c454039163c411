//! One visitor's request, and what pages may learn on that visitor's behalf.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use argosy_model::{Application, ApplicationSet, ObjectName};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::query::Query;
use super::view::{ClusterNames, cluster_names};
use crate::api::{Api, Rights};
use crate::auth::Caller;
use crate::error::Outcome;
use crate::messages::{About, ApplicationSetQuery};
use crate::wire::WireType;

const FIRST_PAINT: Duration = Duration::from_millis(400);
const GIVE_UP: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Visit {
    pub api: Api,
    pub caller: Caller,
    pub path: HashMap<String, String>,
    /// The address's parameters, or a form's fields.
    pub query: Query,
    /// Whether the browser already shows the page, and this is an update.
    pub is_update: bool,
}

impl Visit {
    pub fn rights(&self) -> Rights {
        self.api.rights(&self.caller)
    }

    /// The Application or ApplicationSet that the path names.
    pub fn subject(&self) -> ObjectName {
        let namespace =
            self.path.get("namespace").map_or(self.api.hub().namespace(), String::as_str);
        ObjectName::new(namespace, self.path.get("name").map_or("", String::as_str))
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        request: &(impl WireType + Serialize),
    ) -> Outcome<T> {
        self.api.call(&self.caller, method, request).await
    }

    /// An otherwise empty request about the Application that the path names.
    pub fn about<R: About>(&self) -> R {
        R::about(&self.subject())
    }

    pub async fn call_application<T: DeserializeOwned>(
        &self,
        method: &str,
        request: &(impl WireType + Serialize),
    ) -> Outcome<T> {
        self.call(&format!("application.ApplicationService/{method}"), request).await
    }

    /// A call that needs no more than the name of an ApplicationSet.
    pub async fn call_set<T: DeserializeOwned>(
        &self,
        method: &str,
        set: &ObjectName,
    ) -> Outcome<T> {
        let query =
            ApplicationSetQuery { name: set.name.clone(), appset_namespace: set.namespace.clone() };
        self.call(&format!("applicationset.ApplicationSetService/{method}"), &query).await
    }

    /// A part of a page that waits on a cluster or a repository: `{ready}`, `{error}` or
    /// `{loading}`. A slow one does not hold up the rest: the first update brings it.
    pub async fn part<T: Serialize>(&self, work: impl Future<Output = Outcome<T>>) -> Value {
        match timeout(if self.is_update { GIVE_UP } else { FIRST_PAINT }, work).await {
            Ok(Ok(ready)) => json!({"ready": ready}),
            Ok(Err(error)) => json!({"error": error.message}),
            Err(_) if self.is_update => json!({"error": format!("no answer within {GIVE_UP:?}")}),
            Err(_) => json!({"loading": true}),
        }
    }

    /// Those that the visitor may see, by name.
    pub async fn applications(&self) -> Outcome<Vec<Arc<Application>>> {
        let (mut apps, rights) = (self.api.hub().applications().list(), self.rights());
        let visible = tokio::task::spawn_blocking(move || {
            apps.retain(|app| rights.allow_application("get", app));
            apps.sort_unstable_by(|a, b| {
                (&a.metadata.name, &a.metadata.namespace)
                    .cmp(&(&b.metadata.name, &b.metadata.namespace))
            });
            apps
        });

        let reconciler = &self.api.backend().reconciler;
        Ok(visible.await?.into_iter().map(|app| reconciler.with_true_revision(app)).collect())
    }

    pub fn application_sets(&self) -> Vec<Arc<ApplicationSet>> {
        let (mut sets, rights) = (self.api.hub().application_sets().list(), self.rights());
        sets.retain(|set| rights.allow_application_set("get", set));
        sets
    }

    pub fn cluster_names(&self, apps: &[Arc<Application>]) -> ClusterNames {
        cluster_names(&self.api.config(), &self.rights(), apps)
    }

    /// Whether the visitor may run templates in the operator. Of the built-in roles, only
    /// `role:admin` may.
    pub fn administers_notifications(&self) -> bool {
        self.rights().allow("notifications", "administer", "*")
    }
}
