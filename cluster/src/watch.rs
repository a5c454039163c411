//! A paged list and then a watch, for ever.
//!
//! ```text
//! Listing ──last page──► Connecting ◄──timed out, or broke──► Watching
//!    ▲                       │                                   │
//!    └───────────────────────┴── version expired, or a day old ──┘
//! ```
//!
//! A cluster may be rebuilt or restored behind its address, and then accepts a watch from a version
//! that means nothing to it. So a server that was away is listed again, and after a watch that was
//! cut short the server must show that it is not behind us.

use std::collections::VecDeque;
use std::time::Duration;

use argosy_model::backoff::Backoff;
use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::client::{Call, Cursor, JSON};
use crate::head::{Head, version_number};
use crate::transport::Lines;
use crate::{ApiError, ApiResource, Client, ListOptions};

const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const BACKOFF: Backoff = Backoff::doubling(Duration::from_millis(200), Duration::from_secs(10));
const WATCH_TIMEOUT: Duration = Duration::from_mins(10);
/// How long past its timeout a watch may stay open before it counts as half-open.
const WATCH_GRACE: Duration = Duration::from_secs(20);
const RELIST_AFTER: Duration = Duration::from_hours(24);

/// Each object is raw JSON. Those of a list may lack `apiVersion` and `kind`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WatchEvent {
    /// A list begins. It is complete at `Synced`, and void at `Failed` or another `Relisting`.
    Relisting,
    Listed(Bytes),
    Synced,
    Applied(Bytes),
    Deleted(Bytes),
    Failed(ApiError),
    /// The watch works again after `Failed`, and has missed nothing.
    Resumed,
}

pub fn watch(
    client: Client,
    resource: ApiResource,
    namespace: String,
    options: ListOptions,
) -> BoxStream<'static, WatchEvent> {
    let watcher = Watcher::new(client, resource, namespace, options);
    stream::unfold(watcher, |mut watcher| async { Some((watcher.next().await, watcher)) }).boxed()
}

enum Phase {
    Listing(Option<Cursor>),
    Connecting,
    /// As `Connecting`, after a watch that ended before its time.
    Reconnecting,
    Watching {
        lines: Lines,
        since: Instant,
        until: Instant,
    },
}

pub(crate) struct Watcher {
    client: Client,
    resource: ApiResource,
    namespace: String,
    options: ListOptions,
    phase: Phase,
    pending: VecDeque<WatchEvent>,
    version: String,
    failed: bool,
    failures: u32,
    not_before: Option<Instant>,
    relist_at: Instant,
}

impl Watcher {
    pub fn new(
        client: Client,
        resource: ApiResource,
        namespace: String,
        options: ListOptions,
    ) -> Self {
        Self {
            client,
            resource,
            namespace,
            options,
            phase: Phase::Listing(None),
            pending: VecDeque::new(),
            version: String::new(),
            failed: false,
            failures: 0,
            not_before: None,
            relist_at: Instant::now(),
        }
    }

    /// The resourceVersion of the list or change that was returned last.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub async fn next(&mut self) -> WatchEvent {
        loop {
            if let Some(event) = self.pending.pop_front() {
                return event;
            }

            self.pending.shrink_to(4);
            if let Some(time) = self.not_before.take() {
                sleep_until(time).await;
            }

            if let Err(error) = self.step().await {
                self.recover(error);
            }
        }
    }

    async fn step(&mut self) -> Result<(), ApiError> {
        match &mut self.phase {
            Phase::Listing(cursor) => {
                let cursor = cursor.take();
                self.list(cursor).await
            }
            Phase::Connecting | Phase::Reconnecting if Instant::now() >= self.relist_at => {
                self.list(None).await
            }
            Phase::Connecting => self.connect().await,
            Phase::Reconnecting => self.reconnect().await,
            Phase::Watching { lines, since, until } => {
                let (since, due) = (*since, *until - WATCH_GRACE - Duration::from_secs(2));
                let line = timeout_at(*until, lines.next()).await.unwrap_or(Ok(None));
                if since.elapsed() > Duration::from_secs(1) {
                    self.failures = 0;
                } else if line == Ok(None) {
                    self.back_off();
                }
                let Some(line) = line? else {
                    let timed_out = Instant::now() >= due;
                    self.phase = if timed_out { Phase::Connecting } else { Phase::Reconnecting };
                    return Ok(());
                };
                self.receive(&line)
            }
        }
    }

    async fn list(&mut self, cursor: Option<Cursor>) -> Result<(), ApiError> {
        self.phase = Phase::Listing(None);
        let first = cursor.is_none();
        let cursor = cursor.unwrap_or_default();
        let page =
            self.client.page(&self.resource, &self.namespace, &self.options, &cursor).await?;

        if first {
            self.version = page.resource_version;
            self.pending.push_back(WatchEvent::Relisting);
        }

        self.pending.extend(page.items.into_iter().map(WatchEvent::Listed));
        if page.next.is_some() {
            self.phase = Phase::Listing(page.next);
        } else {
            self.pending.push_back(WatchEvent::Synced);
            (self.phase, self.failed) = (Phase::Connecting, false);
            self.relist_at = Instant::now() + jittered(RELIST_AFTER);
        }

        Ok(())
    }

    async fn reconnect(&mut self) -> Result<(), ApiError> {
        let options = ListOptions { metadata_only: true, ..self.options.clone() };
        let first = Cursor::single();
        let page = self.client.page(&self.resource, &self.namespace, &options, &first).await?;

        let is_behind = version_number(&page.resource_version) < version_number(&self.version);
        if is_behind { self.list(None).await } else { self.connect().await }
    }

    pub async fn connect(&mut self) -> Result<(), ApiError> {
        let timeout = jittered(WATCH_TIMEOUT);
        let query = (self.options.query(self.resource.collection_path(&self.namespace)?))
            .with("watch", "true")
            .with("allowWatchBookmarks", "true")
            .with("resourceVersion", &self.version)
            .with("timeoutSeconds", &timeout.as_secs().to_string());

        let accept = if self.options.metadata_only { METADATA_ONLY } else { JSON };
        let lines = self.client.open(Call::read(query, accept)).await?.body.lines();
        let since = Instant::now();
        self.phase = Phase::Watching { lines, since, until: since + timeout + WATCH_GRACE };

        if std::mem::take(&mut self.failed) {
            self.pending.push_back(WatchEvent::Resumed);
        }
        Ok(())
    }

    fn receive(&mut self, line: &[u8]) -> Result<(), ApiError> {
        #[derive(Deserialize)]
        struct Notice<'a> {
            r#type: &'a str,
            #[serde(borrow)]
            object: &'a RawValue,
        }

        let notice: Notice = serde_json::from_slice(line).map_err(ApiError::malformed)?;
        let object = notice.object.get().as_bytes();
        let event = match notice.r#type {
            "ADDED" | "MODIFIED" => Some(WatchEvent::Applied(Bytes::copy_from_slice(object))),
            "DELETED" => Some(WatchEvent::Deleted(Bytes::copy_from_slice(object))),
            "BOOKMARK" => None,
            _ => return Err(ApiError::from_reply(500, object)),
        };

        self.version = Head::of(object)?.resource_version;
        if let Some(event) = event {
            self.client.usage().count_event(&self.resource);
            self.pending.push_back(event);
        }
        Ok(())
    }

    fn recover(&mut self, error: ApiError) {
        let listing = matches!(self.phase, Phase::Listing(_));
        let broke = matches!(self.phase, Phase::Watching { .. });
        let resumable = match error.code() {
            _ if listing || matches!(error, ApiError::Malformed(_)) => false,
            // 404: the kind is gone, and may return empty. 504: our version is ahead of the server.
            Some(404 | 410 | 504) => false,
            Some(429) => true,
            _ => broke,
        };

        self.phase = if resumable { Phase::Reconnecting } else { Phase::Listing(None) };

        // An expired version is routine, and so is a proxy that cuts a watch which has worked.
        let was_cut = broke && self.failures == 0 && matches!(error, ApiError::Unreachable { .. });
        self.back_off();
        if listing || !(was_cut || error.code() == Some(410)) {
            self.failed = true;
            self.pending.push_back(WatchEvent::Failed(error));
        }
    }

    fn back_off(&mut self) {
        self.failures = self.failures.saturating_add(1);
        self.not_before = Some(Instant::now() + jittered(BACKOFF.after(self.failures)));
    }
}

/// Between half and all of `longest`, so that a fleet's watches do not move in step.
fn jittered(longest: Duration) -> Duration {
    longest.mul_f64(rand::random_range(0.5..1.0))
}
