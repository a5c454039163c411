//! Small facts that outlive a process: Slack threads, and when each report was last made.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Layout, SecretStore};
use crate::message::stable_id;

const MAX_THREADS: usize = 2000;
const THREAD: &str = "thread.";

/// The first Slack message of a grouping key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Thread {
    pub channel: String,
    pub ts: String,
    pub used: DateTime<Utc>,
}

pub(crate) struct Notes {
    pub secret_store: SecretStore,
}

impl Notes {
    pub const LAYOUT: Layout = Layout { name: "notification-notes", secrets: 2 };

    pub fn thread(&self, scope: [&str; 3]) -> Option<Thread> {
        self.secret_store.get(&thread_key(scope))
    }

    /// Beyond the limit, the tenth that was used longest ago is forgotten.
    pub fn keep_thread(&self, scope: [&str; 3], channel: String, ts: String) {
        self.keep(&thread_key(scope), &Thread { channel, ts, used: Utc::now() });
        let mut keys = self.secret_store.keys();
        keys.retain(|key| key.starts_with(THREAD));
        if keys.len() > MAX_THREADS {
            keys.sort_by_cached_key(|key| {
                self.secret_store.get::<Thread>(key).map(|thread| thread.used)
            });
            keys.iter().take(MAX_THREADS / 10).for_each(|key| self.secret_store.remove(key));
        }
    }

    pub fn last_report(&self, condition: &str) -> Option<DateTime<Utc>> {
        self.secret_store.get(&report_key(condition))
    }

    pub fn keep_report(&self, condition: &str, time: DateTime<Utc>) {
        self.keep(&report_key(condition), &time);
    }

    pub fn keep(&self, key: &str, note: &impl Serialize) {
        if let Err(error) = self.secret_store.put(key, note) {
            tracing::warn!(key, %error, "could not keep a note about notifications");
        }
    }
}

fn thread_key(scope: [&str; 3]) -> String {
    format!("{THREAD}{}", stable_id(scope))
}

fn report_key(condition: &str) -> String {
    format!("report.{}", stable_id([condition]))
}
