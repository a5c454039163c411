//! What has been sent about a resource, kept on it in the form that Argo CD reads and writes.
//!
//! The annotation is a JSON object from keys to Unix times:
//!
//! ```text
//! [<oncePer value>:]<trigger>:[<index>].<hash of `when`>:<service>:<recipient>
//! ```
//!
//! The timers of `for` and `after` are further keys, which Argo CD carries along unread.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::Value;
use sha1::{Digest, Sha1};

use crate::message::Destination;

pub const RECORD_ANNOTATION: &str = "notified.notifications.argoproj.io";
const MAX_KEYS: usize = 100;
/// Longer `oncePer` values are hashed, so that the record always fits in an annotation.
const MAX_ONCE_PER: usize = 1024;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Record(BTreeMap<String, i64>);

impl Record {
    /// An annotation that does not parse records nothing, as under Argo CD.
    pub fn read(annotations: &BTreeMap<String, String>) -> Self {
        let text = annotations.get(RECORD_ANNOTATION);
        Self(text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default())
    }

    /// The annotation's value in a merge patch.
    pub fn to_annotation(&self) -> Value {
        serde_json::to_string(&self.0).ok().filter(|_| !self.0.is_empty()).into()
    }

    pub fn get(&self, key: &str) -> Option<i64> {
        self.0.get(key).copied()
    }

    /// Returns whether the key is new.
    pub fn insert(&mut self, key: &str, time: i64) -> bool {
        let is_new = !self.0.contains_key(key);
        if is_new {
            self.0.insert(key.to_owned(), time);
        }
        is_new
    }

    pub fn remove(&mut self, key: &str) -> bool {
        self.0.remove(key).is_some()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, i64)> {
        self.0.iter().map(|(key, time)| (key.as_str(), *time))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.0.retain(|key, _| keep(key));
    }

    /// Forgets the oldest keys beyond the limit, but none in use: those would be sent again.
    pub fn trim(&mut self, in_use: &BTreeSet<String>) {
        let excess = self.0.len().saturating_sub(MAX_KEYS);
        if excess == 0 {
            return;
        }

        let unused = self.0.iter().filter(|(key, _)| !in_use.contains(*key));
        let by_age: BTreeSet<_> = unused.map(|(key, time)| (*time, key.clone())).collect();
        for (_, key) in by_age.into_iter().take(excess) {
            self.0.remove(&key);
        }
    }
}

pub(crate) fn hash(when: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha1::digest(when))
}

/// `condition` is `<trigger>:[<index>].<hash>`.
pub(crate) fn key(once_per: &str, condition: &str, to: &Destination) -> String {
    let key = format!("{condition}:{}:{}", to.service, to.recipient);
    match once_per.len() {
        0 => key,
        1..=MAX_ONCE_PER => format!("{once_per}:{key}"),
        _ => format!("{}:{key}", hash(once_per)),
    }
}

/// A `oncePer` value as it stands in a key: as Go's `%v` prints it.
pub(crate) fn once_per_text(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::String(text) => text.clone(),
        Value::Bool(_) => value.to_string(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(once_per_text).collect::<Vec<_>>().join(" "))
        }
        Value::Object(map) => {
            let pair = |(key, value)| format!("{key}:{}", once_per_text(value));
            format!("map[{}]", map.iter().map(pair).collect::<Vec<_>>().join(" "))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_are_those_of_argo_cd() {
        let condition = format!("on-created:[0].{}", hash("true"));
        let key = key("shop", &condition, &Destination::parse("slack:ops"));
        assert_eq!(key, "shop:on-created:[0].X_5TO4MPCKAyY0ipFgr6_IraRNs:slack:ops");
    }

    #[test]
    fn once_per_values_print_as_in_go() {
        let value = json!([null, "a", 1, 2.0, 2.5, true, {"b": 1, "a": []}]);
        assert_eq!(once_per_text(&value), "[<nil> a 1 2 2.5 true map[a:[] b:1]]");
    }

    #[test]
    fn trimming_drops_the_oldest_keys_that_are_not_in_use() {
        let mut record = Record((0..102).map(|n| (format!("k{n}"), n)).collect());
        record.trim(&BTreeSet::from(["k0".to_owned()]));
        let kept = ["k0", "k1", "k2", "k3"].map(|key| record.get(key).is_some());
        assert_eq!(kept, [true, false, false, true]);
    }
}
