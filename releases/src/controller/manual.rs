//! What people set by hand ends by itself: a pin when its content changes, a hold at its time.

use std::time::Duration;

use argosy_cluster::{DeleteOptions, Patch, WriteOptions};
use argosy_model::{Application, ObjectMeta, Pin, Release, Time};
use argosy_sources::{Refresh, SourceError};
use serde_json::json;

use super::{Controller, RETRY};

#[derive(Debug, thiserror::Error)]
enum UpkeepError {
    #[error(transparent)]
    Api(#[from] argosy_cluster::ApiError),
    #[error(transparent)]
    Source(#[from] SourceError),
}

pub async fn keep_up(controller: &Controller) {
    let (hub, gates) = (&controller.hub, controller.hub.gates());

    loop {
        let mut outcomes = Vec::new();
        for hold in gates.holds.list().iter().filter(|hold| !hold.is_active(Time::now())) {
            outcomes.push(
                gates
                    .holds
                    .delete(&hold.metadata.object_name(), &unchanged(&hold.metadata))
                    .await
                    .map_err(Into::into),
            );
        }
        for pin in gates.pins.list() {
            if let Some(app) = hub
                .applications()
                .get(&pin.metadata.object_name())
                .filter(|it| hub.ownership().owns_application(it))
            {
                outcomes.push(review(controller, &pin, &app).await);
            }
        }

        let failure = outcomes
            .into_iter()
            .find_map(Result::err)
            .inspect(|error| tracing::debug!(%error, "could not review a pin or a hold"));
        let expiry = gates
            .holds
            .list()
            .iter()
            .filter_map(|hold| (hold.spec.until?.0 - chrono::Utc::now()).to_std().ok())
            .min();
        let pause = expiry
            .into_iter()
            .chain(failure.map(|_| RETRY))
            .min()
            .unwrap_or(Duration::from_hours(1));
        let _ = tokio::time::timeout(pause, controller.manual.notified()).await;
    }
}

fn unchanged(metadata: &ObjectMeta) -> DeleteOptions {
    DeleteOptions {
        resource_version: Some(metadata.resource_version.clone()),
        ..DeleteOptions::default()
    }
}

async fn review(controller: &Controller, pin: &Pin, app: &Application) -> Result<(), UpkeepError> {
    let (gates, name) = (controller.hub.gates(), pin.metadata.object_name());
    let read = async |release: &Release, refresh| match controller
        .sources
        .release(&release.put_into(app), &release.revisions, refresh)
        .await
    {
        Err(error) if error.is_transient() => Err(error),
        // What cannot be read has a content of its own, which a fix changes.
        Err(_) => Ok(Release {
            content: Some(argosy_model::sync::ContentId::default()),
            ..release.clone()
        }),
        read => read,
    };

    // The API need not reach the repository, so it leaves the contents to be read here.
    if pin.spec.release.content.is_none() {
        let (release, in_place_of) =
            (read(&pin.spec.release, Refresh::Normal).await?, &pin.spec.in_place_of);
        let in_place_of = if in_place_of.content.is_some() {
            in_place_of.clone()
        } else {
            read(in_place_of, Refresh::Cached).await?
        };

        let patch = json!({"metadata": {"resourceVersion": pin.metadata.resource_version}, "spec": {"release": release, "inPlaceOf": in_place_of}});
        return Ok(gates
            .pins
            .patch(&name, Patch::Merge(&patch), &WriteOptions::default())
            .await
            .map(drop)?);
    }

    let released = gates.with_member(app, |member| member.pinned_version()?.release.content);
    let content = match released {
        Some(content) => content,
        None => match controller.sources.release(app, &[], Refresh::Cached).await {
            Err(error) if error.is_transient() => return Err(error.into()),
            outcome => outcome.ok().and_then(|release| release.content),
        },
    };

    if content.is_some_and(|content| {
        Some(content) != pin.spec.in_place_of.content || Some(content) == pin.spec.release.content
    }) {
        gates.pins.delete(&name, &unchanged(&pin.metadata)).await?;
    }
    Ok(())
}
