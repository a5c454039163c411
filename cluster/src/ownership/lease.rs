//! How replicas and claims are written as Leases.

use std::collections::BTreeMap;
use std::time::Duration;

use argosy_model::names::annotation;
use argosy_model::names::label::LEASE;
use chrono::{SecondsFormat, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Claim;
use super::identity::Identity;
use crate::head::version_number;

/// How long a replica may stay silent before it is evicted.
pub(super) const DURATION: Duration = Duration::from_secs(15);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Lease {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    resource_version: String,
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    holder_identity: String,
}

impl Lease {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub fn holder(&self) -> &str {
        &self.spec.holder_identity
    }

    pub fn version(&self) -> u64 {
        version_number(&self.metadata.resource_version)
    }

    pub fn claim(&self) -> Option<Claim> {
        Claim::parse(self.annotation(annotation::LEASE_CLAIM)?)
    }

    /// `None` unless it is a replica's own Lease.
    pub fn process(&self) -> Option<&str> {
        self.annotation(annotation::LEASE_PROCESS)
    }

    pub fn announcement(&self) -> Option<&str> {
        self.annotation(annotation::LEASE_ANNOUNCEMENT)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.get(key).map(String::as_str)
    }
}

pub(super) fn of_replica(identity: &Identity) -> Value {
    json!({
        "metadata": {
            "name": identity.lease_name,
            "labels": {LEASE: "replica"},
            "annotations": {annotation::LEASE_PROCESS: identity.process()},
        },
        "spec": {
            "holderIdentity": identity.holder,
            "leaseDurationSeconds": DURATION.as_secs(),
            "acquireTime": now(),
            "renewTime": now(),
        },
    })
}

pub(super) fn renewal() -> Value {
    json!({"spec": {"renewTime": now()}})
}

/// The random number makes a repeated message a change.
pub(super) fn announcement(message: &Value) -> Value {
    let text = json!([rand::random::<u32>(), message]).to_string();
    json!({"metadata": {"annotations": {annotation::LEASE_ANNOUNCEMENT: text}}})
}

pub(super) fn read_announcement(text: &str) -> Option<Value> {
    serde_json::from_str::<(u32, Value)>(text).ok().map(|(_, message)| message)
}

/// A new Lease, or with `version` a compare-and-swap patch.
pub(super) fn of_claim(claim: &Claim, holder: &str, version: Option<u64>) -> Value {
    json!({
        "metadata": {
            "name": claim.lease_name(),
            "resourceVersion": version.map(|version| version.to_string()),
            "labels": {LEASE: claim.kind()},
            "annotations": {annotation::LEASE_CLAIM: claim.to_string()},
        },
        "spec": {"holderIdentity": holder, "acquireTime": now()},
    })
}

fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Micros, true)
}
