//! Past deployments, and the commits behind them.

use std::time::Duration;

use argosy_model::{Application, RevisionHistory};
use futures::future::join_all;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::messages::{RevisionMetadata, RevisionMetadataQuery};
use crate::web::view::{operation, short_revisions};
use crate::web::visit::Visit;

const MAX_ENTRIES: usize = 50;

pub(super) async fn of(visit: &Visit, app: &Application) -> Value {
    let newest_first = app.status.history.iter().rev().take(MAX_ENTRIES);
    json!({"entries": join_all(newest_first.map(|past| entry(visit, past))).await})
}

async fn entry(visit: &Visit, past: &RevisionHistory) -> Value {
    json!({
        "id": past.id, "revision": short_revisions(&past.revision, &past.revisions),
        "deployed": past.deployed_at, "by": operation::initiator(&past.initiated_by),
        "commit": commit(visit, past.revisions.first().unwrap_or(&past.revision), Some(past.id)).await,
    })
}

/// A page does without it when the source is a chart, or its repository is slow or down.
pub(super) async fn commit(
    visit: &Visit,
    revision: &str,
    deployment: Option<i64>,
) -> Option<Value> {
    if revision.len() < 40 || !revision.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }

    let patience = Duration::from_millis(if visit.is_update { 2000 } else { 150 });
    let request = RevisionMetadataQuery {
        revision: revision.to_owned(),
        version_id: deployment,
        ..visit.about()
    };

    let commit: RevisionMetadata =
        timeout(patience, visit.call_application("RevisionMetadata", &request)).await.ok()?.ok()?;
    let author = commit.author.split(" <").next();
    Some(json!({"subject": commit.message.lines().next().unwrap_or_default(), "author": author}))
}
