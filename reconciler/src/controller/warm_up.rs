//! After a start with an empty cache every Application must be rendered, most of them only to
//! confirm their status. Those go a few at a time, so that one with news does not queue behind them.

use std::pin::pin;
use std::time::Duration;

use argosy_model::SyncStatusCode;
use argosy_model::sync::RequestedSources;
use argosy_sources::{Refresh, Sources};
use tokio::sync::{Notify, Semaphore};

use super::Target;
use crate::scope::Scope;

/// A render that takes longer no longer holds up the next.
const LONGEST_TURN: Duration = Duration::from_secs(3);

pub struct WarmUp(Semaphore);

impl Default for WarmUp {
    fn default() -> Self {
        Self(Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from)))
    }
}

impl WarmUp {
    /// Runs `render` in its turn, or at once if the Application's sources change. `None` if the
    /// Application itself has changed meanwhile, which `interrupt` must tell of as well.
    pub async fn run<T>(
        &self,
        sources: &Sources,
        scope: &Scope,
        interrupt: &Notify,
        is_outdated: impl Fn() -> bool,
        refresh: Refresh,
        render: impl Future<Output = T>,
    ) -> Option<T> {
        let (mut turn, mut permit) = (Box::pin(self.0.acquire()), None);
        while permit.is_none() && only_confirms(sources, scope, refresh).await {
            tokio::select! {
                acquired = &mut turn => permit = Some(acquired),
                () = interrupt.notified() => if is_outdated() { return None },
            }
        }

        drop(turn);
        let mut render = pin!(render);
        if let Ok(rendered) = tokio::time::timeout(LONGEST_TURN, &mut render).await {
            return Some(rendered);
        }

        drop(permit);
        Some(render.await)
    }
}

/// Whether the sources hold the same as at the revision that the status calls Synced.
async fn only_confirms(sources: &Sources, scope: &Scope, refresh: Refresh) -> bool {
    let (app, sync) = (&scope.app, &scope.app.status.sync);
    if sync.status != SyncStatusCode::Synced
        || app.operation.is_some()
        || !app.is_compared_with_spec()
    {
        return false;
    }

    let Some(compared) = RequestedSources::of_status(app) else { return false };
    let key = Target::content_key(sources, scope, &scope.requested(), refresh).await;
    key.is_some() && key == Target::content_key(sources, scope, &compared, refresh).await
}
