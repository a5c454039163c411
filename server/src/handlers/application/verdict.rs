//! What keeps an Application from Synced and Healthy.

use super::compare::managed_resources;
use crate::api::Call;
use crate::error::Outcome;
use crate::handlers::resources::tree;
use crate::messages::{ApplicationName, ResourcesQuery, Verdict};
use crate::verdict::{Evidence, State, awaited_dependency, reasons};

pub async fn get(call: Call, _: ApplicationName) -> Outcome<Verdict> {
    let app = call.application()?;

    // Only an Application that has something to explain costs its cluster any requests.
    let is_well = reasons(app, &Evidence::default()).is_empty();
    let evidence = if is_well { Evidence::default() } else { gather(&call).await };

    Ok(Verdict {
        state: format!("{:?}", State::of(app)),
        sync: app.status.sync.status.to_string(),
        health: app.status.health.status.to_string(),
        reasons: reasons(app, &evidence),
        waits_for: awaited_dependency(app).unwrap_or_default().to_owned(),
    })
}

async fn gather(call: &Call) -> Evidence {
    let (compared, live) = tokio::join!(
        managed_resources(call.clone(), ResourcesQuery::default()),
        tree::get(call.clone(), ResourcesQuery::default()),
    );

    Evidence { compared: compared.unwrap_or_default().items, live: live.unwrap_or_default().nodes }
}
