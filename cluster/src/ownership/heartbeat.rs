//! A replica's own Lease, whose renewals hold the fence open.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::identity::Identity;
use super::{HubAccess, lease};
use crate::fence::Fence;
use crate::{ApiError, ApiResource, Client, DeleteOptions, Patch, WriteOptions};

/// The only requests of an idle replica. One renewal can be lost before any write has to wait.
const INTERVAL: Duration = Duration::from_secs(5);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// The fence shuts this long before another replica may evict.
const MARGIN: Duration = Duration::from_secs(1);
const LEAVING_DEADLINE: Duration = Duration::from_secs(5);

pub(super) struct Heartbeat {
    pub identity: Identity,
    pub fence: Arc<Fence>,
    pub evicted: CancellationToken,
    client: Client,
    namespace: String,
}

impl Heartbeat {
    pub async fn start(identity: Identity, around: &HubAccess) -> Result<Arc<Self>, ApiError> {
        let (client, namespace) = (around.unfenced.clone(), around.namespace.clone());
        let (began, own) = (Instant::now(), lease::of_replica(&identity));
        client.create(&ApiResource::leases(), &namespace, &own, &WriteOptions::default()).await?;
        let (fence, evicted) = (around.fence.clone(), CancellationToken::new());
        fence.extend(began + lease::DURATION - MARGIN);
        Ok(Arc::new(Self { identity, fence, evicted, client, namespace }))
    }

    pub async fn run(self: Arc<Self>) {
        let mut next = Instant::now() + INTERVAL;
        loop {
            sleep_until(next).await;
            // Counted from before the request, as others count from some time after it.
            let began = Instant::now();
            next = began + RETRY_INTERVAL;
            match timeout(INTERVAL, self.patch(&lease::renewal())).await {
                Ok(Ok(())) => {
                    self.fence.extend(began + lease::DURATION - MARGIN);
                    next = began + INTERVAL;
                }
                Ok(Err(error)) if error.is_not_found() => return self.accept_eviction(),
                Ok(Err(error)) => tracing::warn!(%error, "could not renew this replica's Lease"),
                Err(_) => tracing::warn!("renewing this replica's Lease timed out"),
            }
        }
    }

    pub async fn announce(&self, message: &Value) -> Result<(), ApiError> {
        self.patch(&lease::announcement(message)).await
    }

    pub fn accept_eviction(&self) {
        drop(self.fence.write_gate.close());
        self.evicted.cancel();
    }

    /// If writes will not end, the Lease stays, and its expiry cuts them off.
    pub async fn leave(&self) {
        let leaving = async {
            self.fence.write_gate.close().await;
            let (leases, options) = (ApiResource::leases(), DeleteOptions::default());
            self.client.delete(&leases, &self.namespace, &self.identity.lease_name, &options).await
        };

        if timeout(LEAVING_DEADLINE, leaving).await != Ok(Ok(())) {
            tracing::warn!("could not hand over; other replicas take over when the Lease expires");
        }
    }

    async fn patch(&self, patch: &Value) -> Result<(), ApiError> {
        let (leases, name) = (ApiResource::leases(), &self.identity.lease_name);
        let options = WriteOptions::default();
        let request =
            self.client.patch_raw(&leases, &self.namespace, name, Patch::Merge(patch), &options);
        request.await.map(drop)
    }
}
