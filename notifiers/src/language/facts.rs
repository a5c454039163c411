//! What scripts and templates may ask about the world: the time, and commits.
//!
//! Evaluation does no I/O. A commit that is not here yet is noted as wanted; the caller fetches it
//! and evaluates again.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::{DateTime, SecondsFormat, Utc};
use parking_lot::Mutex;
use serde_json::{Value, json};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Commit {
    pub author: String,
    pub date: DateTime<Utc>,
    pub message: String,
    pub tags: Vec<String>,
}

/// A commit, or why it could not be read.
pub(crate) type Lookup = Result<Commit, String>;

#[derive(Default)]
struct Asked {
    wanted: BTreeSet<String>,
    used: Used,
}

/// What makes a result worth another look later.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Used {
    pub clock: bool,
    pub missing_commit: bool,
}

#[derive(Clone)]
pub(crate) struct Facts {
    pub now: DateTime<Utc>,
    commits: Arc<BTreeMap<String, Lookup>>,
    asked: Arc<Mutex<Asked>>,
}

thread_local! {
    // Rhai's and Tera's functions are registered once, and cannot see an evaluation's variables.
    static CURRENT: RefCell<Option<Facts>> = const { RefCell::new(None) };
}

impl Facts {
    pub fn new(now: DateTime<Utc>, commits: BTreeMap<String, Lookup>) -> Self {
        Self { now, commits: Arc::new(commits), asked: Arc::default() }
    }

    /// Returns the result, and the revisions whose commits it lacked.
    pub fn evaluate<T>(&self, evaluate: impl FnOnce(&Self) -> T) -> (T, BTreeSet<String>) {
        CURRENT.set(Some(self.clone()));
        let result = evaluate(self);
        CURRENT.set(None);
        (result, std::mem::take(&mut self.asked.lock().wanted))
    }

    pub fn current() -> Self {
        CURRENT.with_borrow(Clone::clone).unwrap_or_else(|| Self::new(Utc::now(), BTreeMap::new()))
    }

    pub fn read_clock(&self) -> DateTime<Utc> {
        self.asked.lock().used.clock = true;
        self.now
    }

    pub fn commit(&self, revision: &str) -> Lookup {
        if revision.is_empty() {
            return Err("there is no revision".to_owned());
        }

        let mut asked = self.asked.lock();
        let found = self.commits.get(revision).cloned().unwrap_or_else(|| {
            asked.wanted.insert(revision.to_owned());
            Err(format!("commit {revision} was not read"))
        });
        asked.used.missing_commit |= found.is_err();
        found
    }

    /// As Rhai and Tera see a commit: null when it cannot be had.
    pub fn commit_value(&self, revision: &str) -> Value {
        self.commit(revision).map_or(Value::Null, |Commit { author, date, message, tags }| {
            let date = date.to_rfc3339_opts(SecondsFormat::Secs, true);
            json!({"revision": revision, "author": author, "date": date, "message": message, "tags": tags})
        })
    }

    /// What was used since the last call.
    pub fn take_used(&self) -> Used {
        std::mem::take(&mut self.asked.lock().used)
    }
}

/// Where an Application's status names revisions.
#[derive(Clone, Copy)]
pub(crate) enum Revisions {
    Compared,
    Synced,
}

impl Revisions {
    /// The URL of each Git source, with its revision.
    pub fn of(self, app: &Value) -> Vec<(&str, &str)> {
        let holder = match self {
            Self::Compared => &app["status"]["sync"],
            Self::Synced => &app["status"]["operationState"]["syncResult"],
        };
        let (spec, hydrated) = (&app["spec"], &app["spec"]["sourceHydrator"]["drySource"]);
        let sources: Vec<(&Value, &Value)> = match spec["sources"].as_array() {
            Some(sources) => {
                sources.iter().enumerate().map(|(n, one)| (one, &holder["revisions"][n])).collect()
            }
            None if hydrated.is_object() => vec![(hydrated, &holder["revision"])],
            None => vec![(&spec["source"], &holder["revision"])],
        };

        let in_git = sources.into_iter().filter(|(source, _)| source["chart"].is_null());
        in_git
            .filter_map(|(source, revision)| {
                Some((source["repoURL"].as_str()?, revision.as_str().unwrap_or_default()))
            })
            .filter(|(url, _)| !url.starts_with("oci://"))
            .collect()
    }

    pub fn first(self, app: &Value) -> &str {
        self.of(app).first().map_or("", |(_, revision)| revision)
    }
}

/// The repository and project to look for a revision in: of the source that names it, else the first.
pub(crate) fn repository_of(apps: &[Value], revision: &str) -> Option<(String, String)> {
    let sources = apps.iter().flat_map(|app| {
        let named =
            [Revisions::Compared, Revisions::Synced].into_iter().flat_map(|place| place.of(app));
        named.map(move |(url, at)| {
            (at != revision, url, app["spec"]["project"].as_str().unwrap_or("default"))
        })
    });

    sources
        .min_by_key(|(other, ..)| *other)
        .map(|(_, url, project)| (url.to_owned(), project.to_owned()))
}
