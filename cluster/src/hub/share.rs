//! A replica's share of the Applications: those on its clusters, and the members of its sets.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use argosy_model::{Application, Config, ObjectName};
use tokio::sync::watch;

use super::Hub;
use crate::store::Share;
use crate::{Claim, Ownership, Store};

/// Claims move in bursts.
const SETTLING: Duration = Duration::from_millis(500);

impl Hub {
    /// Those that this replica reconciles.
    pub fn own_applications(&self) -> Vec<Arc<Application>> {
        self.applications().list_where(|it| self.ownership().owns_destination(it.destination))
    }

    pub fn applications_on(&self, server: &str) -> Vec<Arc<Application>> {
        let config = self.config();

        self.applications().list_where(|it| {
            config.cluster_for(it.destination).is_ok_and(|cluster| cluster.server == server)
        })
    }

    /// Those whose owner is a set of this name.
    pub fn members_of(&self, set: &ObjectName) -> Vec<Arc<Application>> {
        self.applications()
            .list_where(|it| it.set == Some(&set.name) && it.namespace == set.namespace)
    }

    /// How many Applications each server has.
    pub fn application_counts(&self) -> HashMap<String, usize> {
        let (config, mut counts) = (self.config(), HashMap::new());

        self.applications().for_each_outline(|_, it| {
            if let Ok(cluster) = config.cluster_for(it.destination) {
                *counts.entry(cluster.server.clone()).or_default() += 1;
            }
        });
        counts
    }
}

pub(super) fn of(ownership: Ownership) -> Share {
    Arc::new(move |app| {
        let of_own_set =
            |set| ownership.holds(&Claim::ApplicationSet(ObjectName::new(app.namespace, set)));

        ownership.replicas() == 1
            || ownership.holds(&ownership.claim_for(app.destination))
            || app.set.is_some_and(of_own_set)
    })
}

/// Packs and unpacks Applications as claims move, until it is dropped.
pub(super) async fn follow(
    applications: Arc<Store<Application>>,
    ownership: Ownership,
    mut config: watch::Receiver<Arc<Config>>,
) {
    let (mut claims, share) = (ownership.changes(), of(ownership));

    loop {
        let (applications, share) = (applications.clone(), share.clone());
        drop(tokio::task::spawn_blocking(move || applications.keep_whole(&share)).await);

        tokio::select! {
            Ok(()) = claims.changed() => {}
            Ok(()) = config.changed() => {}
            else => return,
        }
        tokio::time::sleep(SETTLING).await;
    }
}
