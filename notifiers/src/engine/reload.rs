//! Compiles the settings again when they change, and tells what is wrong with them.

use std::sync::Arc;

use argosy_cluster::{ApiResource, Hub, WriteOptions};
use argosy_model::{Config, Time, error_chain};
use serde_json::json;
use tokio::sync::watch;

use super::Shared;
use super::tenants::{self, Tenants};
use crate::message::shorten;
use crate::services::Transport;
use crate::settings::{Inputs, Problem, Settings};

/// So many of a change's problems become Events; all are logged.
const MAX_EVENTS: usize = 10;

#[derive(Clone)]
pub(super) struct Loaded {
    inputs: Inputs,
    pub settings: Arc<Settings>,
    pub tenants: Tenants,
    pub transport: Arc<Transport>,
}

impl Loaded {
    pub fn new(config: Arc<Config>) -> Self {
        let inputs = Inputs::of(&config);
        let (settings, transport) = (Settings::load(&inputs).into(), Transport::new(config).into());
        Self { settings, inputs, tenants: Tenants::new(), transport }
    }

    /// The settings that define a stored message's service, and its name in them.
    pub fn settings_of<'a>(&self, service: &'a str) -> (&Settings, &'a str) {
        let tenant = service
            .split_once('/')
            .and_then(|(namespace, name)| Some((&**self.tenants.get(namespace)?, name)));
        tenant.unwrap_or((&self.settings, service))
    }
}

pub(super) async fn follow_settings(shared: &Shared) {
    let (mut changes, tenants) = (shared.hub.config_changes(), watch::Sender::new(Tenants::new()));
    let mut tenant_changes = tenants.subscribe();

    let reload = async {
        loop {
            let (config, before) = (Arc::clone(&changes.borrow_and_update()), shared.loaded());
            let is_current =
                before.inputs.is_same(&Inputs::of(&config)) && before.transport.suits(&config);
            if !is_current
                && let Ok(loaded) = tokio::task::spawn_blocking(|| Loaded::new(config)).await
            {
                shared
                    .loaded
                    .send_replace(Arc::new(Loaded { tenants: before.tenants.clone(), ..loaded }));
            }

            tokio::select! {
                outcome = changes.changed() => if outcome.is_err() { return },
                _ = tenant_changes.changed() => {
                    let tenants = tenant_changes.borrow().clone();
                    shared.loaded.send_modify(|loaded| Arc::make_mut(loaded).tenants = tenants);
                }
            }
        }
    };

    tokio::select! {
        () = reload => {}
        () = tenants::follow(&shared.hub, &tenants), if shared.options.self_service => {}
    }
}

pub(super) async fn report_problems(shared: &Shared) {
    let mut changes = shared.loaded.subscribe();
    let mut known = Vec::new();
    loop {
        let loaded = Arc::clone(&changes.borrow_and_update());
        let problems = &loaded.settings.problems;
        shared.metrics.set_problems(problems.len());
        for (n, problem) in problems.iter().filter(|problem| !known.contains(*problem)).enumerate()
        {
            tracing::warn!(%problem, "notification settings");
            if n < MAX_EVENTS {
                record_event(&shared.hub, problem).await;
            }
        }
        known.clone_from(problems);
        if changes.changed().await.is_err() {
            return;
        }
    }
}

/// Puts the problem where `kubectl describe configmap` shows it.
async fn record_event(hub: &Hub, problem: &Problem) {
    let (name, namespace, now) = (&problem.config_map, hub.namespace(), Time::now());
    let uid = hub.config().config_map(name).map(|map| map.metadata.uid.clone());
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"generateName": format!("{name}.")},
        "involvedObject": {"apiVersion": "v1", "kind": "ConfigMap", "name": name, "namespace": namespace, "uid": uid},
        "type": "Warning", "reason": "InvalidNotificationSettings", "message": shorten(&problem.to_string(), 1000),
        "source": {"component": "argosy"}, "firstTimestamp": now, "lastTimestamp": now, "count": 1,
    });

    if let Err(error) = hub
        .client()
        .create(&ApiResource::events(), namespace, &event, &WriteOptions::default())
        .await
    {
        tracing::debug!(error = error_chain(&error), "could not record an Event");
    }
}
