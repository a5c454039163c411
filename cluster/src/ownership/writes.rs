//! The writes to other Leases than a replica's own. Each is a compare-and-swap.

use std::sync::Arc;

use super::identity::name_of;
use super::lease::{self, Lease};
use super::{Claim, HubAccess};
use crate::{ApiError, ApiResource, Patch, WriteOptions};

pub(super) enum Outcome {
    Written(Lease),
    Deleted(Claim, u64),
}

pub(super) async fn assign(
    around: Arc<HubAccess>,
    claim: Claim,
    holder: String,
    version: Option<u64>,
) -> Result<Outcome, ApiError> {
    let HubAccess { unfenced: client, namespace, .. } = &*around;
    let (leases, options) = (ApiResource::leases(), WriteOptions::default());
    let (name, body) = (claim.lease_name(), lease::of_claim(&claim, &holder, version));
    let reply = match version {
        Some(_) => {
            client.patch_raw(&leases, namespace, &name, Patch::Merge(&body), &options).await?
        }
        None => client.create_raw(&leases, namespace, &body, &options).await?,
    };

    tracing::debug!(%claim, replica = name_of(&holder), "assigned");
    reply.parse().map(Outcome::Written)
}

pub(super) async fn discard(
    around: Arc<HubAccess>,
    claim: Claim,
    version: u64,
) -> Result<Outcome, ApiError> {
    delete(&around, &claim.lease_name(), version).await?;
    Ok(Outcome::Deleted(claim, version))
}

pub(super) async fn delete(around: &HubAccess, name: &str, version: u64) -> Result<(), ApiError> {
    let HubAccess { unfenced: client, namespace, .. } = around;
    client.delete_unchanged(&ApiResource::leases(), namespace, name, &version.to_string()).await
}
