//! Sessions that were logged out before they expired. A ConfigMap shares them between replicas.

use argosy_cluster::Hub;
use argosy_model::Config;
use chrono::Utc;

use super::caller::TokenFacts;
use super::tokens::digest;
use crate::error::{Code, Outcome};
use crate::stored::Stored;

const LIST: &str = "argosy-revoked-sessions";
const MAX_ENTRIES: usize = 10_000;

pub(super) fn contains(config: &Config, token: &TokenFacts) -> bool {
    config.config_map(LIST).is_some_and(|list| list.data.contains_key(&digest(&token.id)))
}

pub(super) async fn add(hub: &Hub, token: &TokenFacts) -> Outcome<()> {
    let now = Utc::now().timestamp();
    let expiry = token.expires_at.unwrap_or(i64::MAX);
    let list = Stored::ConfigMap(LIST);
    list.edit(hub, &|list| {
        list.data.retain(|_, expiry| expiry.parse().is_ok_and(|expiry: i64| expiry >= now));
        if list.data.len() >= MAX_ENTRIES {
            let problem = format!("{LIST} already holds {MAX_ENTRIES} sessions");
            return Err(Code::ResourceExhausted.because(problem));
        }
        list.set(&digest(&token.id), expiry.to_string());
        Ok(())
    })
    .await
}
