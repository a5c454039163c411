//! Whether a namespace exists. While Applications ask for new ones in quick succession, as in a
//! cluster's first rollout, one list answers for them all.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use argosy_cluster::{ApiError, ApiResource, Client, ListOptions};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::object::Object;

/// How long a list counts, and how close together the questions must come for one to be made.
const RECENT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Namespaces(Mutex<Option<(Instant, Known)>>);

enum Known {
    OneWasAskedFor,
    /// Those that were listed, and those that have been asked for since, and so may have been made.
    MayExist(HashSet<String>),
    ListFailed,
}

impl Namespaces {
    /// `is_in_use` says that it very likely exists.
    pub async fn get(
        &self,
        client: &Client,
        name: &str,
        is_in_use: bool,
    ) -> Result<Option<Value>, ApiError> {
        if !is_in_use && self.is_known_to_be_missing(client, name).await {
            return Ok(None);
        }

        client.get(&ApiResource::namespaces(), "", name).await
    }

    async fn is_known_to_be_missing(&self, client: &Client, name: &str) -> bool {
        let mut known = self.0.lock().await;
        known.take_if(|(since, _)| since.elapsed() > RECENT);

        if matches!(*known, Some((_, Known::OneWasAskedFor))) {
            let options = ListOptions { metadata_only: true, ..ListOptions::default() };
            let listed = client.list(&ApiResource::namespaces(), "", &options).await;
            let names = listed.map(|all| all.iter().map(|it| it.meta("name").to_owned()).collect());
            *known = Some((Instant::now(), names.map_or(Known::ListFailed, Known::MayExist)));
        }

        match &mut *known {
            Some((_, Known::MayExist(names))) => names.insert(name.to_owned()),
            Some(_) => false,
            None => {
                *known = Some((Instant::now(), Known::OneWasAskedFor));
                false
            }
        }
    }
}
