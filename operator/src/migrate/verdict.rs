//! What would happen if Argosy took over now, one line for each thing.

use std::collections::BTreeSet;
use std::time::Duration;

use argosy_server::Backend;
use futures::{FutureExt, StreamExt, stream};

const AT_ONCE: usize = 16;
const INTERVAL: Duration = Duration::from_mins(3);

pub async fn of_sets_and_triggers(backend: &Backend) -> Vec<String> {
    let mut lines = Vec::new();
    for set in backend.hub.application_sets().list() {
        let name = &set.metadata.name;
        match backend.generators.preview(&set).boxed().await {
            Ok(changes) => lines.extend(
                changes
                    .into_iter()
                    .map(|(app, fate)| format!("Application {app} would be {fate} by set {name}")),
            ),
            Err(error) => lines.push(format!("ApplicationSet {name} would fail: {error}")),
        }
    }

    for (subject, trigger, to) in backend.notifier.due_now().boxed().await {
        lines.push(format!("{trigger} about {} would be sent to {to}", subject.name));
    }
    lines.sort();
    lines
}

pub async fn of_statuses(backend: &Backend) -> Vec<String> {
    let judge = |app: std::sync::Arc<argosy_model::Application>| async move {
        let found = backend
            .reconciler
            .disagreements(&app)
            .await
            .unwrap_or_else(|problem| vec![problem.to_string()]);
        let manner =
            if app.spec.automation().is_some() { ", and it syncs automatically" } else { "" };
        (!found.is_empty()).then(|| {
            format!("Application {} would differ{manner}: {}", app.metadata.name, found.join("; "))
        })
    };

    let lines: Vec<_> = stream::iter(backend.hub.applications().list())
        .map(judge)
        .buffered(AT_ONCE)
        .collect()
        .await;
    lines.into_iter().flatten().collect()
}

/// For `--observe`, whose reconciler reports the statuses itself.
pub async fn log_changes(backend: Backend) {
    let mut known = BTreeSet::new();
    loop {
        let lines = BTreeSet::from_iter(of_sets_and_triggers(&backend).await);
        lines.difference(&known).for_each(|line| tracing::warn!("after a take-over, {line}"));

        known = lines;
        tokio::time::sleep(INTERVAL).await;
    }
}
