//! A durable map in a bounded set of Secrets. Changes are made in memory and written in batches.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use argosy_cluster::{ApiError, ApiResource, Client, ListOptions, Patch, WriteOptions};
use argosy_model::error_chain;
use argosy_model::names::label::STATE;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::pace::{Pace, RETRY};

/// A patch rewrites its whole Secret, so they stay well under the API server's limit.
const SECRET_BYTES: usize = 512 * 1024;
/// A few messages are written at once; a fleet's share twenty writes a second.
const WRITE_BURST: u32 = 12;
const WRITE_INTERVAL: Duration = Duration::from_millis(50);
/// How long a change that nobody waits for, such as a removal, waits for others to go with.
const LINGER: Duration = Duration::from_millis(100);

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum NoRoom {
    #[error("the message is larger than {SECRET_BYTES} bytes")]
    TooLarge,
    #[error("the outbox is full")]
    Full,
}

/// Names the Secrets `argosy-<name>-<n>`, and says how many there may be.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub name: &'static str,
    pub secrets: usize,
}

/// A Secret's `data`, or a patch of it.
type Data = Map<String, Value>;

#[derive(Default)]
struct Shard {
    entries: BTreeMap<String, Box<[u8]>>,
    bytes: usize,
    unwritten: BTreeSet<String>,
}

#[derive(Default)]
struct State {
    shards: BTreeMap<usize, Shard>,
    shard_of: HashMap<String, usize>,
    /// Counts changes.
    version: u64,
}

pub(crate) struct SecretStore {
    layout: Layout,
    state: Mutex<State>,
    changed: Notify,
    awaited: Notify,
    written: watch::Sender<u64>,
}

impl SecretStore {
    pub fn new(layout: Layout) -> Self {
        let (state, changed, written) = (Mutex::default(), Notify::new(), watch::Sender::new(0));
        Self { layout, state, changed, awaited: Notify::new(), written }
    }

    pub async fn load(layout: Layout, client: &Client, namespace: &str) -> Result<Self, ApiError> {
        let options = ListOptions::labelled(format!("{STATE}={}", layout.name));
        let secrets = client.list(&ApiResource::secrets(), namespace, &options).await?;
        let secret_store = Self::new(layout);
        for secret in &secrets {
            secret_store.adopt(secret);
        }
        Ok(secret_store)
    }

    fn adopt(&self, secret: &Value) {
        let name = secret["metadata"]["name"].as_str().unwrap_or_default();
        let Some(index) = (0..self.layout.secrets).find(|n| self.secret_name(*n) == name) else {
            return;
        };

        let mut state = self.state.lock();
        for (key, value) in secret["data"].as_object().into_iter().flatten() {
            let bytes = value.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
            // A key that was moving between Secrets when the last writer stopped is in both.
            state.remove(key);
            state.insert(index, key, bytes.unwrap_or_default().into());
        }
    }

    fn secret_name(&self, index: usize) -> String {
        format!("argosy-{}-{index}", self.layout.name)
    }

    pub fn keys(&self) -> Vec<String> {
        self.state.lock().shard_of.keys().cloned().collect()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let state = self.state.lock();
        serde_json::from_slice(state.shards.get(state.shard_of.get(key)?)?.entries.get(key)?).ok()
    }

    /// Returns the bytes that the entry takes.
    pub fn put(&self, key: &str, value: &impl Serialize) -> Result<usize, NoRoom> {
        let bytes = serde_json::to_vec(value).unwrap_or_default();
        let size = key.len() + bytes.len();
        if size > SECRET_BYTES {
            return Err(NoRoom::TooLarge);
        }

        let mut state = self.state.lock();
        // An entry is replaced where it is, so that no moment finds it in neither Secret.
        let home = state.shard_of.get(key).copied();
        let mut candidates = home.into_iter().chain(0..self.layout.secrets);
        let index = candidates.find(|index| state.room(*index, key) >= size).ok_or(NoRoom::Full)?;
        state.remove(key);
        state.insert(index, key, bytes.into());
        state.touch(index, key);
        self.changed.notify_one();
        Ok(size)
    }

    pub fn remove(&self, key: &str) {
        self.state.lock().remove(key);
        self.changed.notify_one();
    }

    pub fn version(&self) -> u64 {
        self.state.lock().version
    }

    /// Returns once every change up to that version is in Kubernetes.
    pub async fn stored(&self, version: u64) {
        if *self.written.borrow() < version {
            self.awaited.notify_one();
            self.written.subscribe().wait_for(|written| *written >= version).await.ok();
        }
    }

    /// Returns once every change so far is in Kubernetes.
    pub async fn flush(&self) {
        self.stored(self.version()).await;
    }

    pub async fn write_forever(&self, client: &Client, namespace: &str) {
        let mut pace = Pace::new(Instant::now());
        loop {
            while self.version() == *self.written.borrow() {
                self.changed.notified().await;
            }
            timeout(LINGER, self.awaited.notified()).await.ok();
            sleep_until(pace.take(Instant::now(), WRITE_INTERVAL, WRITE_BURST)).await;
            let (version, batch) = self.take_batch();
            for (index, changes) in batch {
                self.write_until_done(client, namespace, index, changes).await;
            }
            self.written.send_replace(version);
        }
    }

    fn take_batch(&self) -> (u64, Vec<(usize, Data)>) {
        let mut state = self.state.lock();
        let changed = state.shards.iter_mut().filter(|(_, shard)| !shard.unwritten.is_empty());
        let batch = changed.map(|(index, shard)| {
            let keys = std::mem::take(&mut shard.unwritten);
            (*index, shard.encode(keys.iter()))
        });
        let batch = batch.collect();
        (state.version, batch)
    }

    async fn write_until_done(
        &self,
        client: &Client,
        namespace: &str,
        index: usize,
        changes: Data,
    ) {
        let patch = json!({"data": changes});
        let mut failures = 0;
        while let Err(error) = self.write(client, namespace, index, &patch).await {
            failures += 1;
            let (secret, error) = (self.secret_name(index), error_chain(&error));
            tracing::warn!(secret, error, "notifications wait until this Secret can be written");
            sleep(RETRY.after(failures + 4).min(Duration::from_secs(5))).await;
        }
    }

    async fn write(
        &self,
        client: &Client,
        namespace: &str,
        index: usize,
        patch: &Value,
    ) -> Result<(), ApiError> {
        let (secrets, options) = (ApiResource::secrets(), WriteOptions::default());
        let name = self.secret_name(index);
        match client.patch(&secrets, namespace, &name, Patch::Merge(patch), &options).await {
            Err(error) if error.is_not_found() => {
                client.create(&secrets, namespace, &self.whole_secret(index), &options).await
            }
            other => other,
        }
        .map(drop)
    }

    fn whole_secret(&self, index: usize) -> Value {
        let state = self.state.lock();
        let data = state.shards.get(&index).map(|shard| shard.encode(shard.entries.keys()));
        json!({
            "apiVersion": "v1", "kind": "Secret", "data": data,
            "metadata": {"name": self.secret_name(index), "labels": {STATE: self.layout.name}},
        })
    }

    /// What another process would load once everything is written.
    #[cfg(test)]
    pub fn reloaded(&self) -> Self {
        let secret_store = Self::new(self.layout);
        (0..self.layout.secrets).for_each(|index| secret_store.adopt(&self.whole_secret(index)));
        secret_store
    }
}

impl Shard {
    /// Those keys as a Secret's `data`; one that is gone is null, which a merge patch removes.
    fn encode<'a>(&self, keys: impl Iterator<Item = &'a String>) -> Data {
        let encoded = |key| self.entries.get(key).map(|bytes| BASE64_STANDARD.encode(bytes));
        keys.map(|key| (key.clone(), encoded(key).into())).collect()
    }
}

impl State {
    fn room(&self, index: usize, replacing: &str) -> usize {
        let Some(shard) = self.shards.get(&index) else { return SECRET_BYTES };
        let freed = shard.entries.get(replacing).map_or(0, |bytes| replacing.len() + bytes.len());
        (SECRET_BYTES + freed).saturating_sub(shard.bytes)
    }

    fn insert(&mut self, index: usize, key: &str, bytes: Box<[u8]>) {
        let shard = self.shards.entry(index).or_default();
        shard.bytes += key.len() + bytes.len();
        shard.entries.insert(key.to_owned(), bytes);
        self.shard_of.insert(key.to_owned(), index);
    }

    fn remove(&mut self, key: &str) {
        let Some(index) = self.shard_of.remove(key) else { return };
        let shard = self.shards.entry(index).or_default();
        shard.bytes -= shard.entries.remove(key).map_or(0, |bytes| key.len() + bytes.len());
        self.touch(index, key);
    }

    fn touch(&mut self, index: usize, key: &str) {
        self.shards.entry(index).or_default().unwritten.insert(key.to_owned());
        self.version += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Layout = Layout { name: "test", secrets: 2 };

    #[test]
    fn many_changes_make_one_patch_that_names_only_them() {
        let secret_store = SecretStore::new(SMALL);
        for key in ["kept", "gone"] {
            secret_store.put(key, &1).unwrap();
        }

        secret_store.take_batch();
        secret_store.remove("gone");
        secret_store.put("new", &2).unwrap();

        let (_, batch) = secret_store.take_batch();
        assert_eq!(json!(batch), json!([[0, {"gone": null, "new": "Mg=="}]]));
    }

    #[test]
    fn the_set_of_secrets_is_bounded_and_freed_room_is_used_again() {
        let (secret_store, large) = (SecretStore::new(SMALL), "x".repeat(SECRET_BYTES * 2 / 3));
        assert_eq!(secret_store.put("huge", &large.repeat(2)), Err(NoRoom::TooLarge));
        assert!(secret_store.put("a", &large).is_ok() && secret_store.put("b", &large).is_ok());
        assert_eq!(secret_store.put("c", &large), Err(NoRoom::Full));
        assert!(secret_store.put("b", &large).is_ok());

        secret_store.remove("a");
        assert!(secret_store.put("c", &large).is_ok());
        assert_eq!(secret_store.reloaded().get("c"), Some(large));
    }
}
